// Every rank takes as many steps as the others and as it announced, and none of them is empty.
// Every epoch ends and, under default arguments, has as many steps as the first.

#include <fmt/format.h>

#include <algorithm>

#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

class Steps final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (has_drafted("stale-iterator")) return;
    if (const Share* share = never_restarted(job, index)) {
      return draft(job, now, share->last, "stale-iterator",
                   fmt::format("rank {} stopped without giving a batch", share->rank));
    }
    judge_evenness(job, job.epochs[index], now);
    for (const Share& share : job.epochs[index].shares) {
      judge_batches(job, share, now);
      judge_end(job, share, now);
      judge_length(job, share, now);
      if (job.workload.defaults && !job.is_users()) judge_constancy(job, share, now);
    }
  }

  /// Waits for the end, since what the partition's check names may explain the steps.
  void finish(const Job& /*job*/, const Moment& end) override {
    for (Anomaly& found : drafts_) {
      if (!is_only_a_symptom(found.kind, end)) end.report(std::move(found));
    }
  }

 private:
  static bool is_only_a_symptom(std::string_view kind, const Moment& end) {
    const auto after = [&](std::initializer_list<const char*> causes) {
      return std::ranges::any_of(causes, [&](auto cause) { return end.has_reported(cause); });
    };
    if (kind == "uneven-epochs") return after({"stale-iterator", "uneven-ranks"});
    // With these faults the length was right and the steps were wrong.
    return kind == "wrong-length" &&
           after({"stale-iterator", "replicated-stream", "double-sharding", "per-worker-tail",
                  "lost-in-flight"});
  }

  bool has_drafted(std::string_view kind) const {
    return std::ranges::find(drafts_, kind, &Anomaly::kind) != drafts_.end();
  }

  void draft(const Job& job, const Moment& now, const Witness& where, std::string_view kind,
             std::string_view what) {
    if (!has_drafted(kind)) drafts_.push_back(now.draft(job, where, kind, what));
  }

  void judge_evenness(const Job& job, const Epoch& epoch, const Moment& now) {
    const auto steps = [](const Share& share) { return share.steps.size(); };
    const Share& longest = *std::ranges::max_element(epoch.shares, {}, steps);
    for (const Share& share : epoch.shares) {
      if (!share.stopped || share.resumed || steps(share) == steps(longest)) continue;
      return draft(job, now, share.last, "uneven-ranks",
                   fmt::format("rank {} stopped after {} steps, and rank {} took {}", share.rank,
                               steps(share), longest.rank, steps(longest)));
    }
  }

  void judge_batches(const Job& job, const Share& share, const Moment& now) {
    const auto empty = std::ranges::find(share.steps, 0, &Share::Step::rows);
    if (empty == share.steps.end()) return;
    const std::int64_t step = empty - share.steps.begin();
    draft(job, now, share.at_step(step), "empty-batch",
          fmt::format("rank {} gave a batch with no rows at step {}", share.rank, step));
  }

  void judge_length(const Job& job, const Share& share, const Moment& now) {
    const std::int64_t steps = std::ssize(share.steps);
    const std::int64_t length = share.length.value_or(steps);
    if (share.resumed || steps == length || (steps < length && !share.stopped)) return;
    draft(
        job, now, share.last, "wrong-length",
        fmt::format("rank {} gave its length as {} steps, and took {}", share.rank, length, steps));
  }

  void judge_end(const Job& job, const Share& share, const Moment& now) {
    const std::int64_t steps = std::ssize(share.steps);
    if (job.is_users() || share.stopped || steps <= job.workload.size) return;
    draft(job, now, share.last, "endless-epoch",
          fmt::format("rank {} had not stopped after {} steps, with only {} samples to give",
                      share.rank, steps, job.workload.size));
  }

  void judge_constancy(const Job& job, const Share& share, const Moment& now) {
    const Share& first = job.epochs[0].shares[share.rank];
    if (!first.stopped || !share.stopped || share.steps.size() == first.steps.size()) return;
    draft(job, now, share.last, "uneven-epochs",
          fmt::format("rank {} took {} steps, where it took {} in epoch {}", share.rank,
                      share.steps.size(), first.steps.size(), first.last.epoch));
  }

  /// The first of each kind.
  std::vector<Anomaly> drafts_;
};

}  // namespace

std::unique_ptr<Check> check_steps() { return std::make_unique<EachJob<Steps>>(); }

}  // namespace feedline::conformance
