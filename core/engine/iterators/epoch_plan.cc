#include "engine/iterators/epoch_plan.h"

#include <algorithm>

#include "base/fail.h"

namespace feedline {

Cursor EpochPlan::start(std::int64_t epoch, std::size_t /*pipeline*/) const {
  if (!rules_.exact()) return start_of(epoch, Tail::kFull);
  const bool pads = rules_.policy == LastBatchPolicy::kMask;
  return start_of(epoch, pads ? Tail::kPadded : Tail::kShort);
}

Cursor EpochPlan::start_after(std::int64_t epoch, std::int64_t rows) const {
  Cursor cursor = start_of(epoch, rules_.exact() ? Tail::kShort : Tail::kFull);
  if (epoch > kMostRows / 2 / std::max<std::int64_t>(rows, 1)) {
    fail<ErrorKind::kValue>("epoch {} is too late for epochs of {} rows", epoch, rows);
  }
  cursor.reader_epoch = 0;
  cursor.rows = epoch * rows;
  return cursor;
}

void EpochPlan::move_to(const IteratorPlace& place) {
  restart(place.origin);
  // Brent's search for a cycle: the mark moves on at ever longer intervals.
  std::vector<std::int64_t> mark = phase();
  for (std::int64_t done = 0, marked_at = 0, epochs = place.epoch - place.origin; done < epochs;) {
    advance();
    ++done;
    if (phase() == mark) {
      epochs = done + (epochs - done) % (done - marked_at);
    } else if (done > 2 * marked_at) {
      mark = phase();
      marked_at = done;
    }
  }
}

std::unique_ptr<EpochPlan> plan_epochs(const EpochRules& rules) {
  if (rules.extent == EpochRules::Extent::kSource) return std::make_unique<EpochPlan>(rules);
  if (rules.extent == EpochRules::Extent::kOrder) return plan_ordered_epochs(rules);
  return rules.exact() ? plan_exact_epochs(rules) : plan_full_batches(rules);
}

}  // namespace feedline
