#include "engine/iterators/migration.h"

#include "base/arithmetic.h"
#include "engine/order/shards.h"

namespace feedline {
namespace {

/// FILL was format 1's default, so its checkpoints are accepted under any policy.
bool same_script(const EpochRules& saved, const EpochRules& rules) {
  if (saved.policy != rules.policy && saved.policy != LastBatchPolicy::kFill) return false;
  if (saved.extent == EpochRules::Extent::kShard) return rules.whole_shard;
  return saved.size == rules.size ||
         (rules.whole_shard && means_whole_shard(saved.size, rules.readers.front(), rules));
}

/// Ends an endless epoch with the batch in which shard 0's pass does, so that all ranks agree.
void end_with_the_pass(IteratorPlace& place, const Cursor& cursor, EpochRules saved) {
  ReaderMeta first = saved.readers.front();
  first.shard_id = 0;
  const Position position = ShardOrder({.meta = first, .batch_size = saved.batch_size})
                                .position_of(cursor.reader_epoch, cursor.rows);
  const std::int64_t rows_left = shard_length(first, position.epoch) - position.index;
  place.epoch = place.origin = position.epoch;
  place.step = ceil_div(position.index, saved.batch_size);
  saved.policy = LastBatchPolicy::kFill;
  saved.extent = EpochRules::Extent::kSize;
  saved.size = (place.step + ceil_div(rows_left, saved.batch_size)) * saved.batch_size;
  place.inherited_rules = describe(saved);
}

}  // namespace

void migrate(IteratorPlace& place, const Cursor& cursor, const EpochRules& rules) {
  if (!place.rules.empty()) return;
  const EpochRules saved = described_by(place.inherited_rules, rules);
  if (!same_script(saved, rules)) {
    place.rules = place.inherited_rules;
    return;
  }
  place.rules = describe(rules);
  if (place.rules == place.inherited_rules && rules.policy != LastBatchPolicy::kPartial) {
    place.inherited_rules.clear();
  } else if (saved.extent == EpochRules::Extent::kSource && !rules.readers.empty()) {
    end_with_the_pass(place, cursor, saved);
  }
}

std::unique_ptr<EpochPlan> inherited_plan(const IteratorPlace& place, const EpochRules& rules) {
  if (place.inherited_rules.empty()) return nullptr;
  const EpochRules saved = described_by(place.inherited_rules, rules);
  const bool counted = saved.exact() && saved.extent != EpochRules::Extent::kSource;
  auto plan = counted ? plan_exact_epochs(saved, /*cuts=*/false) : plan_epochs(saved);
  plan->move_to(place);
  return plan;
}

}  // namespace feedline
