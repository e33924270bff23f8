// Every rank takes as many steps as the others and as it announced, and none of them is empty.
// Every epoch ends and, under default arguments, has as many steps as the first.

#include <fmt/format.h>

#include <algorithm>

#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

void judge_evenness(const Epoch& epoch, const Moment& end) {
  const auto steps = [](const Share& share) { return share.steps.size(); };
  const Share& longest = *std::ranges::max_element(epoch.shares, {}, steps);
  for (const Share& share : epoch.shares) {
    if (!share.stopped || share.resumed || steps(share) == steps(longest)) continue;
    return end.report_epoch(share.last, "uneven-ranks",
                            fmt::format("rank {} stopped after {} steps, and rank {} took {}",
                                        share.rank, steps(share), longest.rank, steps(longest)));
  }
}

void judge_batches(const Share& share, const Moment& end) {
  const auto empty = std::ranges::find(share.steps, 0, &Share::Step::rows);
  if (empty == share.steps.end()) return;
  const std::int64_t step = empty - share.steps.begin();
  end.report_epoch(share.at_step(step), "empty-batch",
                   fmt::format("rank {} gave a batch with no rows at step {}", share.rank, step));
}

void judge_length(const Share& share, const Moment& end) {
  const std::int64_t steps = std::ssize(share.steps);
  const std::int64_t length = share.length.value_or(steps);
  if (share.resumed || steps == length || (steps < length && !share.stopped)) return;
  // With these faults the length was right and the steps were wrong, which is already reported.
  for (const char* cause : {"stale-iterator", "replicated-stream", "double-sharding",
                            "per-worker-tail", "lost-in-flight"}) {
    if (end.has_reported(cause)) return;
  }
  end.report_epoch(
      share.last, "wrong-length",
      fmt::format("rank {} gave its length as {} steps, and took {}", share.rank, length, steps));
}

void judge_end(const Workload& workload, const Share& share, const Moment& end) {
  const std::int64_t steps = std::ssize(share.steps);
  if (workload.identity != Identity::kCounted || share.stopped || steps <= workload.size) return;
  end.report_epoch(
      share.last, "endless-epoch",
      fmt::format("rank {} had not stopped after {} steps, with only {} samples to give",
                  share.rank, steps, workload.size));
}

void judge_constancy(const Share& first, const Share& share, const Moment& end) {
  if (!first.stopped || !share.stopped || share.steps.size() == first.steps.size()) return;
  // After these faults the steps are only a symptom.
  if (end.has_reported("stale-iterator") || end.has_reported("uneven-ranks")) return;
  end.report_epoch(share.last, "uneven-epochs",
                   fmt::format("rank {} took {} steps, where it took {} in epoch {}", share.rank,
                               share.steps.size(), first.steps.size(), first.last.epoch));
}

void judge_steps(const Job& job, const Moment& end) {
  for (std::size_t index = 0; index < job.epochs.size(); ++index) {
    if (const Share* share = never_restarted(job, index)) {
      return end.report_epoch(share->last, "stale-iterator",
                              fmt::format("rank {} stopped without giving a batch", share->rank));
    }
    judge_evenness(job.epochs[index], end);
    for (const Share& share : job.epochs[index].shares) {
      judge_batches(share, end);
      judge_end(job.workload, share, end);
      judge_length(share, end);
      if (job.workload.defaults) judge_constancy(job.epochs[0].shares[share.rank], share, end);
    }
  }
}

}  // namespace

std::unique_ptr<Check> check_steps() { return std::make_unique<EachJob<judge_steps>>(); }

}  // namespace feedline::conformance
