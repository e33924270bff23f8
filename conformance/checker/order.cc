// An unshuffled source's batches arrive as it made them, and its epochs end where it did.

#include <fmt/format.h>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

/// The source, read one sample at a time with no prefetching.
class Reference {
 public:
  /// Empty from the end of an epoch until a reset.
  Ids next(const Workload& workload) {
    const bool endless = workload.cycle == Cycle::kQuiet && restarts(workload);
    if (endless && next_id_ == workload.size) *this = {};
    const std::int64_t length = batch_length(workload, step_++);
    Ids ids;
    while (std::ssize(ids) < length) {
      if (next_id_ < workload.size) {
        ids.push_back(next_id_++);
      } else if (gives_batches(workload)) {
        break;
      } else if (endless) {
        next_id_ = 0;
      } else {
        return {};
      }
    }
    return ids;
  }

  void reset(const Workload& workload) {
    if (is_indexed(workload) || (workload.cycle == Cycle::kRaise && restarts(workload))) *this = {};
  }

 private:
  static bool restarts(const Workload& workload) {
    return workload.source == SourceKind::kIterable ||
           workload.source == SourceKind::kGeneratorFunction;
  }

  Id next_id_ = 0;
  std::int64_t step_ = 0;
};

class Order {
 public:
  void observe(const Moment& now) {
    if (now.is(Call::kReset)) reference_.reset(now.workload);
    if (now.call != Call::kNext || now.reply.outcome == Outcome::kError || astray_) return;

    const Ids wanted = reference_.next(now.workload);
    const Ids got = ids_of(now.reply);
    const bool stopped = now.reply.outcome == Outcome::kStop;
    astray_ = got != wanted || stopped != wanted.empty();
    if (!astray_) return;
    if (stopped) return report_early_stop(now, spell(wanted), wanted);
    if (wanted.empty()) {
      return now.report("epoch-bleed", fmt::format("gave {} after the source's end", spell(got)),
                        got);
    }
    now.report("wrong-batch",
               fmt::format("gave {} where the source made {}", spell(got), spell(wanted)), got);
  }

 private:
  Reference reference_;
  /// After one difference, the rest would only echo it.
  bool astray_ = false;
};

}  // namespace

std::unique_ptr<Check> check_order() { return std::make_unique<EachLoader<Order>>(); }

}  // namespace feedline::conformance
