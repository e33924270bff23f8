// Whatever the order, an epoch is as many full batches as the data fills, with no sample twice; and
// a shuffled order changes between epochs.

#include <fmt/format.h>

#include <set>
#include <utility>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class Coverage {
 public:
  void observe(const Moment& now) {
    if (now.is(Call::kNext)) observe_step(now);
    if (now.is(Call::kNext, Outcome::kStop)) observe_stop(now);
    if (now.is(Call::kReset)) {
      previous_order_ = std::exchange(order_, {});
      seen_.clear();
    }
  }

 private:
  static std::int64_t steps(const Workload& workload) {
    return workload.size / workload.batch_size;
  }

  void observe_step(const Moment& now) {
    const Ids ids = ids_of(now.reply);
    if (now.at.step >= steps(now.workload)) {
      return now.report("epoch-bleed",
                        fmt::format("gave {} after the {} full batches that the data holds",
                                    spell(ids), steps(now.workload)),
                        ids);
    }
    if (std::ssize(ids) != now.workload.batch_size) {
      now.report(ids.empty() ? "empty-batch" : "per-worker-tail",
                 fmt::format("gave {} samples, not {}", ids.size(), now.workload.batch_size), ids);
    }
    for (const Id id : ids) {
      order_.push_back(id);
      if (id < 0 || id >= now.workload.size) continue;  // payloads.cc reports it.
      if (!seen_.insert(id).second)
        now.report("epoch-bleed", fmt::format("gave sample {} again", id), {id});
    }
  }

  void observe_stop(const Moment& now) {
    if (const std::int64_t owed = steps(now.workload) - now.at.step; owed > 0) {
      report_early_stop(now, fmt::format("{} of {} batches", owed, steps(now.workload)));
    }
    if (now.workload.shuffle && order_.size() >= kSignificantLength && order_ == previous_order_) {
      now.report("frozen-shuffle",
                 fmt::format("ended an epoch in the same order as the last, {}", spell(order_)),
                 order_);
    }
    previous_order_.clear();  // So that a repeated stop does not compare again.
  }

  std::set<Id> seen_;
  Ids order_;
  Ids previous_order_;
};

}  // namespace

std::unique_ptr<Check> check_coverage() { return std::make_unique<EachLoader<Coverage>>(); }

}  // namespace feedline::conformance
