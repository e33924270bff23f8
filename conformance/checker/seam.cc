#include "checker/seam.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>
#include <utility>

#include "checker/intent.h"
#include "checker/norm.h"

namespace feedline::conformance {
namespace {

constexpr std::string_view kReplay = "resume-replay";
constexpr std::string_view kSkip = "resume-skip";
constexpr std::string_view kPoison = "resume-poison";

/// The new epochs after a restore that are laid to it.
constexpr std::size_t kEpochsAfterRestore = 2;

Norm norm_for(const Checkpoint& checkpoint, const JobRun& next, const JobRun* unbroken) {
  std::vector<Stretch> wholes;
  const auto consider = [&](const JobRun* run, std::size_t loop) {
    const bool is_alike = run->ranks.size() == checkpoint.run.ranks.size();
    const auto is_this = [&](const Stretch& s) { return s.run == run && s.loop == loop; };
    if (wholes.size() < 2 && is_alike && run->finishes(loop) &&
        std::ranges::none_of(wholes, is_this)) {
      wholes.push_back({run, loop});
    }
  };
  const auto& starts = checkpoint.past.starts;
  std::for_each(starts.rbegin(), starts.rend(),
                [&](auto& start) { consider(start.run, start.loop); });
  for (std::size_t loop = 0; unbroken && loop < unbroken->loops().size(); ++loop) {
    consider(unbroken, loop);
  }
  const Stretch later{&next, 1};
  return {checkpoint.run, wholes, next.finishes(1) ? &later : nullptr};
}

class Seam {
 public:
  Seam(const Checkpoint& checkpoint, const JobRun& next, const JobRun* unbroken)
      : checkpoint_(checkpoint),
        past_(checkpoint.past),
        next_(next),
        unbroken_(unbroken),
        norm_(norm_for(checkpoint, next, unbroken)) {}

  Findings judge() && {
    const std::size_t first_new = checkpoint_.is_followed_by_new_epoch(next_) ? 0 : 1;
    if (first_new == 1) judge_rest();
    const std::size_t end = std::min(next_.loops().size(), first_new + kEpochsAfterRestore);
    std::vector<Anomaly> wrong_sizes;
    for (std::size_t loop = first_new; loop < end; ++loop) {
      const auto epoch = past_.epoch + 1 + static_cast<std::int64_t>(loop - first_new);
      if (auto found = find_wrong_size(loop, epoch)) wrong_sizes.push_back(std::move(*found));
      if (wrong_sizes.empty() && findings_.anomalies.empty()) judge_order(loop, first_new, epoch);
    }
    // If the next epoch is as bad, then the state is applied again, and the first was no skip.
    if (!wrong_sizes.empty()) findings_.report(std::move(wrong_sizes.back()));
    if (unbroken_) judge_evenness(first_new);
    return std::move(findings_);
  }

 private:
  std::string after_restore() const {
    const SavePoint* save = checkpoint_.save;
    if (save == nullptr) return "after a restart";
    const std::string point = checkpoint_.is_at_end
                                  ? fmt::format("at the end of epoch {}", past_.epoch)
                                  : "after " + spell_count(checkpoint_.steps(), "step");
    return fmt::format(
        "after {}{} the {} saved {} (line {} of {})",
        is_resized() ? fmt::format("going to {} ranks and ", next_.ranks.size()) : "",
        next_.ranks[0].restored.empty() ? "restarting without" : "restoring",
        is_bare(save->state) ? "checkpoint" : "state", point, save->line,
        checkpoint_.run.ranks[0].file.filename().string());
  }

  Anomaly finding(Witness at, std::string_view kind, std::string_view what) const {
    return anomaly_at(std::move(at), kind, fmt::format("{}, {}", after_restore(), what));
  }

  bool is_resized() const { return next_.ranks.size() != checkpoint_.run.ranks.size(); }

  /// The saved loop as it went on without a restore.
  Stretch undisturbed() const { return {past_.head.back().run, past_.head.back().loop}; }

  /// Whether every rank gave just what it had given after the save, to the end of its loop.
  bool continues_exactly() const {
    if (is_resized() || checkpoint_.save == nullptr) return false;
    const Stretch& saved = past_.head.back();
    for (std::size_t rank = 0; rank < next_.ranks.size(); ++rank) {
      const Outline& ours = next_.ranks[rank];
      const Outline& theirs = saved.run->ranks[rank];
      if (ours.loops.empty()) continue;
      const std::int64_t end = saved.steps_of(rank) + ours.loops[0].steps;
      if (end > undisturbed().steps_of(rank)) return false;
      if (ours.loops[0].stopped && (end < undisturbed().steps_of(rank) || !was_seen_out())) {
        return false;
      }
      const TakenSteps before = read_steps(theirs, saved.loop, end);
      if (!std::ranges::equal(read_steps(ours, 0), std::span(before).subspan(saved.steps_of(rank)),
                              have_same_ids)) {
        return false;
      }
    }
    return true;
  }

  bool was_seen_out() const {
    return checkpoint_.is_at_end || checkpoint_.run.finishes(past_.head.back().loop);
  }

  void judge_rest() {
    if (next_.loops().empty() || continues_exactly()) return;
    TakenSteps steps = read_steps(past_.head);
    const std::size_t seam = steps.size();
    const Stretch tail{&next_, 0};
    std::ranges::move(read_steps({&tail, 1}), std::back_inserter(steps));
    const bool is_over = next_.finishes(0, checkpoint_.steps());
    if (!checkpoint_.save || past_.is_uncertain) return judge_unseen_rest(steps, seam, is_over);
    if (judge_place()) return;
    const Contents done{std::span(steps).first(seam)};
    const Contents epoch(steps);
    const std::int64_t excess = is_over ? norm_.excess_rows(epoch, next_) : 0;
    const auto told = undisturbed().outline().told;
    const bool has_moved_on = told && tail.outline().told > told && (excess > 0 || !is_over);
    if (has_moved_on &&
        judge_loss(done, 0, "the job went on to the next epoch, and left this one")) {
      return;
    }
    if (owes_each_sample(next_.workload().intent) && judge_repeats(steps, seam, is_over)) return;
    if (excess > 0) {
      return report_replay(end_of_loop(next_.ranks[0], 0, past_.epoch), excess, epoch,
                           fmt::format("the epoch came to {} samples, where an unbroken one has {}",
                                       epoch.rows, epoch.rows - excess));
    }
    if (is_over && judge_loss(epoch, epoch.rows - done.rows)) return;
    if (unbroken_ && !is_resized() && seam < steps.size() && findings_.notes.empty()) {
      findings_.note(finding(steps[seam].witness(past_.epoch, {}), "resume-reorder",
                             "the rest of the epoch differed from the unbroken run's, though "
                             "nothing shows that a sample was lost or repeated"));
    }
  }

  /// Any step may have been the last that was saved, so only a gap is a fault.
  void judge_unseen_rest(TakenSteps& steps, std::size_t seam, bool is_over) {
    findings_.mention_gap(
        "A restart restored no checkpoint that was seen being saved, so what it did again was "
        "not judged.");
    if (!is_over || checkpoint_.is_at_end || seam == steps.size()) return;
    // The checkpoint may be from the epoch before.
    if (past_.starts.size() > 1) {
      const Stretch& earlier = past_.starts[past_.starts.size() - 2];
      const auto is_first = [&](const Taken& step) { return have_same_ids(step, steps[seam]); };
      if (std::ranges::any_of(read_steps(earlier.run->ranks[0], earlier.loop), is_first)) return;
    }
    const Contents epoch(steps);
    judge_loss(epoch, epoch.rows - Contents(std::span(steps).first(seam)).rows);
  }

  /// Finds the first rank's batches at another place of the saved loop. This needs neither an end
  /// nor samples that come only once. Returns whether it found them.
  bool judge_place() {
    if (is_resized()) return false;
    TakenSteps known;
    for (const Stretch& part : past_.head) {
      const bool is_last = &part == &past_.head.back();
      const auto most = (is_last ? undisturbed() : part).steps_of(0);
      std::ranges::move(read_steps(part.run->ranks[0], part.loop, most), std::back_inserter(known));
    }
    const TakenSteps tail = read_steps(next_.ranks[0], 0);
    // It takes a few steps, and enough different samples, to rule out chance.
    std::int64_t convincing = 0;
    for (std::set<Id> seen; convincing < 3 || seen.size() < kSignificantLength; ++convincing) {
      if (convincing == std::ssize(tail)) return false;
      seen.insert(tail[convincing].ids.begin(), tail[convincing].ids.end());
    }
    const std::int64_t due = checkpoint_.steps();
    if (due == 0 || (due < std::ssize(known) && have_same_ids(tail[0], known[due]))) return false;
    for (std::int64_t place = std::ssize(known) - convincing; place >= 0; --place) {
      const auto common = std::min(std::ssize(tail), std::ssize(known) - place);
      if (!std::equal(tail.begin(), tail.begin() + common, known.begin() + place, have_same_ids)) {
        continue;
      }
      // A loop that goes round and round passes each place many times.
      if (place > 0 && have_same_ids(known[place - 1], known[due - 1])) return false;
      const Taken& first = tail[0];
      const std::string what = fmt::format(
          "rank 0 {} step {}: it gave {}, as on {}, and went on from there",
          place < due ? "went back to" : "jumped to", place, first.spell(), known[place].where());
      if (place < due) {
        const Contents again{std::span(known).subspan(place, due - place)};
        report_replay(first.witness(past_.epoch, first.ids), again.rows * std::ssize(next_.ranks),
                      again, what);
      } else {
        Witness at = first.witness(past_.epoch, known[due].ids);
        findings_.report(
            finding(at, kSkip, fmt::format("{}, leaving out {}", what, known[due].spell())));
      }
      return true;
    }
    return false;
  }

  /// Returns whether it found any.
  bool judge_repeats(std::span<const Taken> steps, std::size_t seam, bool is_over) {
    if (!is_over) {
      // A loop that has not ended may be an endless one, which rightly starts a second pass.
      const std::int64_t size = norm_.rows().value_or(next_.workload().size);
      std::size_t end = 0;
      for (std::int64_t rows = 0; end < steps.size(); ++end) {
        if ((rows += std::ssize(steps[end].ids)) > size) break;
      }
      steps = steps.first(std::max(end, seam));
    }
    std::unordered_map<Id, const Taken*> firsts;
    for (const Taken& step : steps.first(seam)) {
      for (const Id id : step.ids) firsts.emplace(id, &step);
    }
    const Taken* culprit = nullptr;
    Ids again;
    std::int64_t in_last_steps = 0;
    for (const Taken& step : steps.subspan(seam)) {
      for (const Id id : step.ids) {
        if (!firsts.contains(id)) continue;
        in_last_steps += is_over && step.number + 1 == step.rank->loops[0].steps;
        if (culprit == nullptr) culprit = &step;
        if (culprit == &step) again.push_back(id);
      }
    }
    const Contents epoch(steps);
    // Without an unbroken epoch, repeats before the save show that the loader has its own.
    if (!norm_.is_measured() && Contents(steps.first(seam)).repeats() > 0) return false;
    const std::int64_t excess = norm_.excess_repeats(epoch, next_, in_last_steps);
    if (culprit == nullptr || excess == 0) return false;
    report_replay(
        culprit->witness(past_.epoch, again), excess, epoch,
        fmt::format("{} came again: rank {} gave {} at its step {}, the first of "
                    "which had come before the save, on {}",
                    spell_count(excess, "sample"), culprit->rank->workload.rank,
                    culprit->spell(again), culprit->number, firsts.at(again[0])->where()));
    return true;
  }

  /// A job that fetches a batch ahead saves before it has trained on the last one that it took.
  void report_replay(Witness at, std::int64_t rows, const Contents& epoch, std::string what) {
    const bool is_one_step = rows <= epoch.batch * std::ssize(next_.ranks);
    if (is_bare(checkpoint_.save->state) && is_one_step && checkpoint_.steps() > 1) {
      what += ". That is right only if the job had fetched that batch ahead, and not yet used it";
      return findings_.note(finding(std::move(at), kReplay, what));
    }
    if (next_.ranks[0].restored.empty()) what += ". If this is another job, give it another folder";
    findings_.report(finding(std::move(at), kReplay, what));
  }

  bool judge_loss(const Contents& epoch, std::int64_t since,
                  std::string_view how = "the epoch ended") {
    if (past_.starts.empty()) {
      findings_.mention_gap(
          "The history begins with a restore, so a later restart in that epoch was not judged for "
          "lost samples.");
      return false;
    }
    const auto length = past_.head.front().outline().length;
    const bool adds_up = !is_resized() && length == checkpoint_.steps() + next_.loops()[0].steps;
    const std::int64_t lacking = norm_.shortfall(epoch, next_);
    if (lacking == 0 || (adds_up && !norm_.is_measured())) return false;
    Witness at = end_of_loop(next_.ranks[0], 0, past_.epoch);
    const std::string missing = norm_.name_missing(epoch, at);
    findings_.report(finding(
        at, kSkip,
        fmt::format("{} {} short: {} had come before and "
                    "{} came after{}",
                    how, spell_count(lacking, "sample"), epoch.rows - since, since, missing)));
    return true;
  }

  std::optional<Anomaly> find_wrong_size(std::size_t loop, std::int64_t number) const {
    const bool is_over = next_.finishes(loop);
    // With nothing to compare with, the loader's own faults would be laid to the restore.
    const bool is_empty = is_over && next_.loops()[loop].steps == 0;
    if (!norm_.is_measured() && !(is_empty && loop == 0)) return std::nullopt;
    const Stretch whole{&next_, loop};
    const Contents epoch(read_steps({&whole, 1}));
    Witness at = end_of_loop(next_.ranks[0], loop, number);
    const std::string_view kind = loop == 0 ? kSkip : kPoison;
    if (is_empty) return finding(at, kind, "the loader stopped without giving a batch");
    if (const auto lacking = is_over ? norm_.shortfall(epoch, next_) : 0; lacking > 0) {
      const std::string missing = norm_.name_missing(epoch, at);
      return finding(at, kind,
                     fmt::format("only {} samples came, where an unbroken epoch has {}{}",
                                 epoch.rows, epoch.rows + lacking, missing));
    }
    if (!owes_each_sample(next_.workload().intent)) return std::nullopt;
    const std::int64_t filler = is_over ? epoch.batch * std::ssize(next_.ranks) : 0;
    if (norm_.excess_repeats(epoch, next_, filler) == 0) return std::nullopt;
    return finding(at, kPoison,
                   fmt::format("{} rows held only {} different samples, which is more repeats than "
                               "an unbroken epoch has",
                               epoch.rows, epoch.samples.size()));
  }

  /// Looks for a new epoch that has the order of an earlier one, though orders should change.
  void judge_order(std::size_t loop, std::size_t first_new, std::int64_t epoch) {
    const Stretch ours{&next_, loop};
    if (next_.workload().sequential || is_resized()) return;
    std::vector<Stretch> earlier = past_.starts;
    for (std::size_t own = first_new; own < loop; ++own) earlier.push_back({&next_, own});
    const auto is_twin = [&](const Stretch& other) { return start_alike(ours, other); };
    const auto twin = std::find_if(earlier.rbegin(), earlier.rend(), is_twin);
    if (twin == earlier.rend()) return;
    if (unbroken_ && std::cmp_less(epoch, unbroken_->loops().size()) &&
        is_twin({unbroken_, static_cast<std::size_t>(epoch)})) {
      return;
    }
    const bool is_own = twin->run == &next_;
    const Novelty novelty = novelty_around(ours, is_own);
    if (novelty == Novelty::kShards) return;
    const Taken first = read_steps(next_.ranks[0], loop, 1).at(0);
    Anomaly found =
        finding(first.witness(epoch, first.ids), is_own ? kPoison : kReplay,
                fmt::format("the order was that of epoch {} again: rank 0 began with {}, as on {}",
                            epoch - 1 - (twin - earlier.rbegin()), first.spell(),
                            read_steps(twin->run->ranks[0], twin->loop, 1).at(0).where()));
    // Most scripts seed one generator at their start, and so go through its orders again.
    const bool is_usual = !unbroken_ && is_bare(next_.ranks[0].restored) && !ours.outline().told &&
                          next_.workload().shuffle && twin != earlier.rbegin();
    // A stream with epochs of a fixed length may have come round to its start.
    if (is_usual || novelty == Novelty::kUnknown) return findings_.note(std::move(found));
    findings_.report(std::move(found));
  }

  /// Whether orders change where no restore is to blame. If they never do, shuffle.cc says so.
  Novelty novelty_around(const Stretch& ours, bool only_before) const {
    const auto in = [](const JobRun& run, std::size_t first) -> std::optional<Novelty> {
      for (std::size_t loop = first + 1; loop < run.loops().size(); ++loop) {
        const Stretch a{&run, loop - 1}, b{&run, loop};
        if (a.steps_of(0) == 0 || b.steps_of(0) == 0) continue;
        return start_alike(a, b) ? Novelty::kShards : novelty_of(a, b);
      }
      return std::nullopt;
    };
    const Stretch& first = past_.starts.empty() ? ours : past_.starts.front();
    auto novelty = in(unbroken_ ? *unbroken_ : *first.run, first.loop);
    if (!novelty && past_.starts.size() > 1 && !start_alike(first, past_.starts[1])) {
      novelty = novelty_of(first, past_.starts[1]);
    }
    if (!novelty && !only_before) novelty = in(next_, ours.loop);
    if (novelty.value_or(Novelty::kUnknown) != Novelty::kUnknown) return *novelty;
    if (!only_before && shuffles_samples(ours)) return Novelty::kShuffled;
    return novelty.value_or(Novelty::kShards);
  }

  /// A real job's runs are each checked for this in the usual way.
  void judge_evenness(std::size_t first_new) {
    const auto find_uneven = [](const JobRun& run, std::size_t loop) -> const Outline* {
      if (!run.finishes(loop)) return nullptr;
      const auto found = std::ranges::find_if(run.ranks, [&](const Outline& rank) {
        return rank.loops[loop].steps != run.loops()[loop].steps;
      });
      return found == run.ranks.end() ? nullptr : &*found;
    };
    for (std::size_t loop = 0; loop < unbroken_->loops().size(); ++loop) {
      if (find_uneven(*unbroken_, loop)) return;
    }
    for (std::size_t loop = 0; loop < next_.loops().size() && findings_.anomalies.empty(); ++loop) {
      const Outline* rank = find_uneven(next_, loop);
      if (rank == nullptr) continue;
      const auto epoch = past_.epoch + static_cast<std::int64_t>(loop + 1 - first_new);
      findings_.report(
          finding(end_of_loop(*rank, loop, epoch), "uneven-ranks",
                  fmt::format("rank {} took {} steps, and rank 0 took {}", rank->workload.rank,
                              rank->loops[loop].steps, next_.loops()[loop].steps)));
    }
  }

  const Checkpoint& checkpoint_;
  const Past& past_;
  const JobRun& next_;
  const JobRun* unbroken_;
  Norm norm_;
  Findings findings_;
};

}  // namespace

Findings judge_seam(const Checkpoint& checkpoint, const JobRun& next, const JobRun* unbroken) {
  return Seam(checkpoint, next, unbroken).judge();
}

}  // namespace feedline::conformance
