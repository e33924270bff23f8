#include "checker/trials.h"

#include <fmt/format.h>

#include <algorithm>

#include "checker/norm.h"
#include "checker/seam.h"

namespace feedline::conformance {
namespace {

const SavePoint* find_save(const JobRun& run, const JobRun& trial) {
  const auto& saves = run.ranks[0].saves;
  const auto found = std::ranges::find(saves, trial.ranks[0].restored, &SavePoint::state);
  return found == saves.end() ? nullptr : &*found;
}

/// Reports a trial that raised an error, hung or died. `epoch` is that of its first loop.
void judge_failure(const JobRun& trial, std::int64_t epoch, Findings& findings) {
  // Once one rank has failed, the others may hang or fail while they wait for it.
  const auto gravity = [](const Outline& rank) {
    return !rank.failure ? 0 : rank.failure->outcome == Outcome::kHang ? 1 : 2;
  };
  const Outline& rank = *std::ranges::max_element(trial.ranks, {}, gravity);
  if (!rank.failure) return;
  const Reply& reply = *rank.failure;
  const std::size_t loop = std::max<std::size_t>(rank.loops.size(), 1) - 1;
  Witness at = end_of_loop(rank, loop, epoch + static_cast<std::int64_t>(loop));
  at.line = rank.failure_line;
  const bool is_restored = !rank.restored.empty();
  const auto who = fmt::format("{}, rank {}", is_restored ? "after a restore" : "in a further run",
                               rank.workload.rank);
  if (reply.outcome != Outcome::kError) {
    const bool hung = reply.outcome == Outcome::kHang;
    return findings.report(anomaly_at(at, hung ? "worker-hang" : "loader-crash",
                                      fmt::format("{} gave no answer: {}", who, reply.message)));
  }
  const auto raised = fmt::format("{} raised {} \"{}\"", who, reply.type, reply.message);
  if (!is_restored) return findings.report(anomaly_at(at, "unexpected-error", raised));
  // Many loaders look at their state only when they are asked for a batch.
  if (loop == 0 && at.step == 0) {
    return findings.note(anomaly_at(at, "resume-refused", raised + ", and so gave nothing wrong"));
  }
  findings.report(anomaly_at(at, "resume-poison", raised));
}

/// The first way in which a trial departs from the unbroken run.
struct Departure {
  Anomaly anomaly;
  bool is_in_content = false;
};

std::optional<Departure> depart(const Outline& ours, const Outline& theirs, std::size_t loop) {
  const TakenSteps got = read_steps(ours, loop);
  const TakenSteps due = read_steps(theirs, loop, std::ssize(got));
  const auto epoch = static_cast<std::int64_t>(loop);
  const auto says = [&](Witness at, std::string_view what) {
    return anomaly_at(std::move(at), "unrepeatable-run",
                      fmt::format("in a second run, rank {} {}", ours.workload.rank, what));
  };
  const auto [a, b] = std::ranges::mismatch(got, due, have_same_ids);
  if (a != got.end() && b != due.end()) {
    return Departure{says(a->witness(epoch, a->ids),
                          fmt::format("gave {} at step {}, where the first gave {}, on {}",
                                      a->spell(), a->number, b->spell(), b->where()))};
  }
  const LoopOutline& own = ours.loops[loop];
  const LoopOutline& other = theirs.loops[loop];
  if (own.steps < other.steps ? own.stopped : own.steps > other.steps && other.stopped) {
    return Departure{
        says(end_of_loop(ours, loop, epoch),
             fmt::format("took {} steps, where the first took {}", own.steps, other.steps))};
  }
  const auto [c, d] = std::ranges::mismatch(got, due, {}, &Taken::content, &Taken::content);
  if (c == got.end() || d == due.end()) return std::nullopt;
  return Departure{
      says(c->witness(epoch, c->ids),
           fmt::format("gave {} at step {} with other content than the first did, on {}",
                       c->spell(), c->number, d->where())),
      /*is_in_content=*/true};
}

/// Prefers a departure in the order to one in the content.
std::optional<Departure> depart(const JobRun& trial, const JobRun& unbroken) {
  std::optional<Departure> first;
  for (std::size_t loop = 0; loop < trial.loops().size(); ++loop) {
    for (std::size_t rank = 0; rank < trial.ranks.size(); ++rank) {
      const Outline& ours = trial.ranks[rank];
      const Outline& theirs = unbroken.ranks[rank];
      if (loop >= std::min(ours.loops.size(), theirs.loops.size())) continue;
      auto found = depart(ours, theirs, loop);
      if (found && !found->is_in_content) return found;
      if (!first) first = std::move(found);
    }
  }
  return first;
}

/// Whether two seeds could not have given this order by chance, or for want of any shuffle.
bool has_random_order(const JobRun& run) {
  if (run.loops().empty() || run.workload().sequential) return false;
  const Stretch first{&run, 0};
  const Stretch second{&run, 1};
  if (shuffles_samples(first)) return true;
  return run.loops().size() > 1 && novelty_of(first, second) == Novelty::kShuffled;
}

void judge_rerun(const JobRun& trial, const JobRun& unbroken, Findings& findings) {
  judge_failure(trial, 0, findings);
  if (trial.ranks.size() != unbroken.ranks.size() || trial.loops().empty()) return;
  auto departure = depart(trial, unbroken);
  const std::int64_t seed = trial.workload().seed;
  if (seed == unbroken.workload().seed) {
    if (departure) findings.report(std::move(departure->anomaly));
    return;
  }
  if ((departure && !departure->is_in_content) || !has_random_order(unbroken)) return;
  const TakenSteps steps = read_steps(trial.ranks[0], 0, kSignificantLength);
  if (Contents(steps).samples.size() < kSignificantLength) return;
  findings.report(anomaly_at(
      steps[0].witness(0, steps[0].ids), "seed-ignored",
      fmt::format("seed {} gave the order that seed {} gave, on every rank: rank 0 began with {}",
                  seed, unbroken.workload().seed, steps[0].spell())));
}

/// Judges the trials that restore a state of `run`, and those that restore theirs in turn.
void judge_restores(const JobRun& run, const Past& past, const JobRun& unbroken,
                    std::vector<const JobRun*>& waiting, Findings& findings) {
  const auto split =
      std::stable_partition(waiting.begin(), waiting.end(),
                            [&](const JobRun* trial) { return find_save(run, *trial) == nullptr; });
  std::vector<const JobRun*> trials(split, waiting.end());
  waiting.erase(split, waiting.end());
  // The plainest witness is on the same ranks, and within an epoch.
  std::ranges::stable_sort(trials, {}, [&](const JobRun* trial) {
    return std::pair(trial->ranks.size() != run.ranks.size(), find_save(run, *trial)->line);
  });
  for (const JobRun* trial : trials) {
    const Checkpoint checkpoint(run, past, find_save(run, *trial), *trial);
    const Past own = checkpoint.past_of(*trial);
    Findings found = judge_seam(checkpoint, *trial, &unbroken);
    judge_failure(*trial, own.epoch, found);
    // The first restore worked, so it is the state of a restored loader that is wrong.
    if (&run != &unbroken) {
      for (Anomaly& anomaly : found.anomalies) {
        if (!anomaly.kind.starts_with("resume")) continue;
        anomaly.kind = "resume-poison";
        anomaly.sentence += " The loader that saved that state had itself been restored.";
      }
    }
    // After a restore that went wrong, a second one shows nothing new.
    Findings ignored;
    Findings& further = found.anomalies.empty() ? findings : ignored;
    findings.add(std::move(found));
    judge_restores(*trial, own, unbroken, waiting, further);
  }
}

}  // namespace

void judge_trials(const JobRun& unbroken, std::span<const JobRun> trials, Findings& findings) {
  std::vector<const JobRun*> waiting;
  for (const JobRun& trial : trials) {
    if (trial.ranks[0].restored.empty()) {
      judge_rerun(trial, unbroken, findings);
    } else {
      waiting.push_back(&trial);
    }
  }
  judge_restores(unbroken, {}, unbroken, waiting, findings);
  for (const JobRun* trial : waiting) {
    findings.leave_unjudged(fmt::format(
        "{} restores a state that no history saves. Keep an audit's histories together.",
        trial->ranks[0].file.filename().string()));
  }
}

}  // namespace feedline::conformance
