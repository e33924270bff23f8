// A job can go wrong with a correct loader, through the way in which it takes the batches.

#include <fmt/format.h>

#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

/// A fair shuffle of only two batches starts with the same one this often once in 500 million.
constexpr std::int64_t kEqualLooks = 30;

/// Finds `next(iter(loader))` in a training loop, where that always gives one batch.
class StuckIterator final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (job.workload.use != Use::kLooks) return;
    const Share& share = job.epochs[index].shares[0];
    const bool is_equal = index > 0 && share.ids == job.epochs[index - 1].shares[0].ids;
    equal_looks_ = is_equal ? equal_looks_ + 1 : 1;
    if (equal_looks_ != kEqualLooks) return;
    now.report_epoch(share.at_step(0), "stuck-iterator",
                     fmt::format("the job had started the loader anew for each of {} steps in a "
                                 "row, and had got its first batch every time: {}",
                                 kEqualLooks, job.spell(share.ids)),
                     share.ids);
  }

 private:
  std::int64_t equal_looks_ = 0;
};

/// Finds `itertools.cycle` over a shuffled loader. It asks for the stop only when the job wants a
/// batch beyond the end, and from then on gives the batches that it has stored.
class ReplayedPass final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (found_ || job.workload.use != Use::kCycled || !job.workload.shuffle) return;
    const Share& share = job.epochs[index].shares[0];
    if (!share.stopped) return;
    found_ = now.draft(job, share.last, "replayed-pass",
                       fmt::format("rank 0 went on through itertools.cycle after the last of {}, "
                                   "so the same batches came again in the same order",
                                   spell_count(std::ssize(share.steps), "step")));
  }

  void finish(const Job& job, const Moment& end) override {
    if (!found_) return;
    // A new cycle for each epoch, as beside a longer loader, does get a new order.
    job.epochs.size() > 1 ? end.note(std::move(*found_)) : end.report(std::move(*found_));
  }

 private:
  std::optional<Anomaly> found_;
};

}  // namespace

std::unique_ptr<Check> check_use() {
  return std::make_unique<AllOf>(std::make_unique<EachJob<StuckIterator>>(),
                                 std::make_unique<EachJob<ReplayedPass>>());
}

}  // namespace feedline::conformance
