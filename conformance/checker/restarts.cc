#include "checker/restarts.h"

#include <algorithm>
#include <array>

#include "checker/seam.h"

namespace feedline::conformance {
namespace {

/// A rank takes part in those runs that have enough ranks. Works back from the last run, and ends
/// where the files disagree, as they do if a rank died before its first step.
std::vector<JobRun> match_ranks(std::vector<std::vector<Outline>>& files) {
  std::ranges::sort(files, {}, [](const auto& file) { return file[0].workload.rank; });
  std::vector<JobRun> runs;
  while (!files[0].empty()) {
    const auto ranks = static_cast<std::size_t>(files[0].back().workload.ranks);
    if (ranks > files.size()) break;
    const auto taking_part = std::span(files).first(ranks);
    const auto agrees = [&](const std::vector<Outline>& file) {
      return !file.empty() && file.back().workload.ranks == static_cast<int>(ranks);
    };
    if (!std::ranges::all_of(taking_part, agrees)) break;
    JobRun& run = runs.emplace_back();
    for (std::vector<Outline>& file : taking_part) {
      run.ranks.push_back(std::move(file.back()));
      file.pop_back();
    }
  }
  std::ranges::reverse(runs);
  return runs;
}

/// Whether `next` restores what `save` may hold.
bool may_hold(const SavePoint& save, const JobRun& next) {
  const std::string& restored = next.ranks[0].restored;
  // A checkpoint that follows a loader's state holds it, whether or not the job gives it back.
  return save.state == restored || restored == kBareCheckpoint ||
         (is_bare(restored) && (save.state == kBareCheckpoint || !is_bare(save.state)));
}

struct Candidate {
  std::size_t run;
  const SavePoint* save;
};

/// The saves that the last of `runs` may have restored, the latest first.
std::vector<Candidate> candidates_in(std::span<const JobRun> runs) {
  std::vector<Candidate> exact, possible;
  const JobRun& next = runs.back();
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    for (const SavePoint& save : runs[run].ranks[0].saves) {
      if (!may_hold(save, next)) continue;
      const bool is_exact = save.state == next.ranks[0].restored && save.state != kBareCheckpoint;
      (is_exact ? exact : possible).push_back({run, &save});
    }
  }
  std::ranges::reverse(exact.empty() ? possible : exact);
  return exact.empty() ? possible : exact;
}

/// Whether the last of `runs` owes nothing to the others, as when a script is simply run again.
bool starts_afresh(std::span<const JobRun> runs) {
  const JobRun& next = runs.back();
  const JobRun& before = runs[runs.size() - 2];
  if (before.loops().empty() || next.loops().empty() || !candidates_in(runs).empty()) return false;
  const LoopOutline& first = next.loops()[0];
  if (first.told > runs[0].loops()[0].told.value_or(0)) return false;
  if (before.workload().identity != next.workload().identity) return true;
  const std::size_t last = before.loops().size() - 1;
  if (!before.finishes(last) && !before.ranks[0].saves.empty()) return false;
  // A first loop that is shorter than the others is the rest of an epoch.
  std::optional<std::int64_t> whole = before.loops()[last].length;
  if (runs[0].finishes(0)) whole = runs[0].loops()[0].steps;
  if (next.finishes(1)) whole = next.loops()[1].steps;
  if (!next.finishes(0)) return before.finishes(last) && next.ranks[0].restored.empty();
  return whole && first.steps >= *whole &&
         (next.ranks[0].restored.empty() || before.finishes(last));
}

/// Whether the counts of steps and what the job was told suit a restore from here.
bool suits(const Checkpoint& checkpoint, const JobRun& next) {
  const LoopOutline& first = next.loops()[0];
  const LoopOutline& saved = checkpoint.past.head.back().outline();
  const bool is_new = checkpoint.is_followed_by_new_epoch(next);
  if (first.told && saved.told) {
    if (static_cast<std::uint64_t>(*first.told) - *saved.told != (is_new ? 1U : 0U)) return false;
  } else if (!is_bare(next.ranks[0].restored)) {
    return false;  // Equal states in two epochs may be a state that lacks its epoch.
  } else if (is_new) {
    const auto is_twin = [&](const Stretch& start) { return start_alike(start, {&next, 0}); };
    if (std::ranges::any_of(checkpoint.past.starts, is_twin)) return false;
  }
  return is_new || !next.finishes(0) || !saved.stopped ||
         checkpoint.past.head.back().steps_of(0) + first.steps == saved.steps;
}

/// What a faulty seam does to the epochs that follow it.
bool is_explained(const Anomaly& anomaly, const JobRun& run, const Anomaly& cause) {
  constexpr std::array kOfOrder{"frozen-shuffle", "cloned-rng"};
  constexpr std::array kOfCount{"lost-in-flight",  "stale-iterator", "double-sharding",
                                "per-worker-tail", "wrong-length",   "epoch-bleed"};
  const auto is_in_run = [&](const Outline& rank) {
    return rank.file.filename() == anomaly.witness.file && anomaly.witness.line > rank.line;
  };
  return std::ranges::any_of(run.ranks, is_in_run) &&
         (std::ranges::count(kOfCount, anomaly.kind) > 0 ||
          (cause.kind == "resume-poison" && std::ranges::count(kOfOrder, anomaly.kind) > 0));
}

/// Judges the seam before the last of `runs`, and returns that run's past.
Past judge_restart(std::span<const JobRun> runs, std::span<const Past> pasts, Findings& findings) {
  constexpr int kMostRetries = 4;
  const JobRun& next = runs.back();
  std::vector<Candidate> candidates = candidates_in(runs);
  if (candidates.empty()) {
    const std::size_t run = runs.size() - 2;
    const auto& saves = runs[run].ranks[0].saves;
    const Checkpoint end(runs[run], pasts[run], nullptr, next);
    // A job that saved, was cut off and then starts from the very start has not restored its
    // loader.
    const bool starts_over = !saves.empty() && !end.is_at_end && next.ranks[0].restored.empty() &&
                             start_alike({runs.data(), 0}, {&next, 0});
    candidates.push_back({run, starts_over ? &saves.back() : nullptr});
  }
  const auto checkpoint_of = [&](const Candidate& candidate) {
    return Checkpoint(runs[candidate.run], pasts[candidate.run], candidate.save, next);
  };
  const Checkpoint latest = checkpoint_of(candidates[0]);
  Findings found = judge_seam(latest, next, nullptr);
  // A job may go back to an older checkpoint than its last.
  int retries = 0;
  for (std::size_t i = 1; i < candidates.size() && !found.anomalies.empty(); ++i) {
    const Checkpoint older = checkpoint_of(candidates[i]);
    if (!suits(older, next)) continue;
    if (++retries > kMostRetries) break;
    if (!judge_seam(older, next, nullptr).anomalies.empty()) continue;
    findings.mention_gap(
        "A restart fits an earlier checkpoint than the last one, and is taken to have restored "
        "it.");
    return older.past_of(next);
  }
  Past past = latest.past_of(next);
  for (const Anomaly& cause : found.anomalies) {
    std::erase_if(findings.anomalies,
                  [&](auto& other) { return is_explained(other, next, cause); });
    past.is_uncertain = true;
  }
  findings.add(std::move(found));
  return past;
}

}  // namespace

std::vector<JobRun> latest_runs(std::vector<std::vector<Outline>> files, Findings& findings) {
  std::erase_if(files, [](const auto& file) { return file.empty(); });
  if (files.empty()) return {};
  std::vector<JobRun> runs = match_ranks(files);
  if (!runs.empty() && !std::ranges::all_of(files, [](auto& file) { return file.empty(); })) {
    runs.erase(runs.begin(), runs.end() - 1);
    findings.leave_unjudged(
        "The ranks' histories do not hold the same runs, so only the last was judged, and no "
        "restart. Keep every node's histories from one start to the next.");
  }
  std::erase_if(runs, [](const JobRun& run) { return run.loops().empty(); });
  std::size_t first = 0;
  for (std::size_t run = 1; run < runs.size(); ++run) {
    if (starts_afresh(std::span(runs).subspan(first, run + 1 - first))) first = run;
  }
  if (first > 0) findings.mention_gap("The job started afresh, so its earlier runs were left out.");
  runs.erase(runs.begin(), runs.begin() + static_cast<std::ptrdiff_t>(first));
  return runs;
}

void judge_restarts(std::span<const JobRun> runs, Findings& findings) {
  if (runs.empty()) return;
  // A history may begin with a restore, and then its first loop may be the rest of an epoch.
  std::vector<Past> pasts(1);
  if (!runs[0].ranks[0].restored.empty()) {
    pasts[0].head = {{runs.data(), 0, std::vector<std::int64_t>(runs[0].ranks.size())}};
  }
  for (std::size_t run = 1; run < runs.size(); ++run) {
    pasts.push_back(judge_restart(runs.first(run + 1), pasts, findings));
  }
}

}  // namespace feedline::conformance
