// An unshuffled source's batches arrive as it made them, and its epochs end where it did.

#include <fmt/format.h>

#include <algorithm>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

/// Consecutive samples, which start again from 0 after the last.
struct Run {
  Id first = 0;
  std::int64_t length = 0;

  Ids start(std::int64_t most, const Workload& workload) const {
    Ids ids(std::min(length, most));
    for (Id id = first; Id & place : ids) place = id++ % workload.size;
    return ids;
  }
};

/// A model of the source, read without prefetching.
class Reference {
 public:
  /// Returns the next batch, which is empty from the end of an epoch until a reset.
  Run next(const Workload& workload) {
    const bool endless = workload.cycle == Cycle::kQuiet && restarts(workload) && workload.size > 0;
    if (endless && next_id_ == workload.size) *this = {};
    Run run{next_id_, batch_length(workload, step_++)};
    if (const std::int64_t left = workload.size - next_id_; run.length <= left) {
      next_id_ += run.length;
    } else if (endless && !gives_batches(workload)) {
      next_id_ = (next_id_ + run.length - 1) % workload.size + 1;
    } else {
      run.length = gives_batches(workload) ? left : 0;
      next_id_ = workload.size;
    }
    return run;
  }

  void reset(const Workload& workload) {
    if (is_indexed(workload) || (workload.cycle == Cycle::kRaise && restarts(workload))) *this = {};
  }

 private:
  Id next_id_ = 0;
  std::int64_t step_ = 0;
};

class Order {
 public:
  void observe(const Moment& now) {
    if (now.is(Call::kReset)) reference_.reset(now.workload);
    if (now.call != Call::kNext || now.reply.outcome == Outcome::kError || diverged_) return;

    const Run due = reference_.next(now.workload);
    const Ids got = ids_of(now.reply);
    const Ids wanted = due.start(std::ssize(got) + kMostSpelled, now.workload);
    const bool stopped = now.reply.outcome == Outcome::kStop;
    diverged_ = got != wanted || stopped != wanted.empty();
    if (!diverged_) return;
    if (stopped) return report_early_stop(now, spell(wanted, due.length), wanted);
    if (wanted.empty()) {
      return now.report("epoch-bleed", fmt::format("gave {} after the source's end", spell(got)),
                        got);
    }
    now.report(
        "wrong-batch",
        fmt::format("gave {} where the source made {}", spell(got), spell(wanted, due.length)),
        got);
  }

 private:
  Reference reference_;
  /// Only the first difference is reported, because the rest follow from it.
  bool diverged_ = false;
};

}  // namespace

std::unique_ptr<Check> check_order() { return std::make_unique<EachLoader<Order>>(); }

}  // namespace feedline::conformance
