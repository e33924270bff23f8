#include "engine/executor/locator.h"

#include <fmt/format.h>

namespace feedline {

Position Locator::position_of(std::size_t row, const PlannedCall* reader) const {
  const auto offset = static_cast<std::int64_t>(row);
  if (reader == nullptr && !context_.plan.readers.empty()) reader = context_.plan.readers.front();
  const SampleOrder* order = reader != nullptr ? reader->order.get() : context_.plan.order.get();
  if (order != nullptr) {
    return order->position_of(cursor_.reader_epoch, cursor_.rows, offset, cursor_.tail);
  }
  return {cursor_.batch.epoch_idx, context_.options.rank,
          cursor_.batch.iteration * context_.options.batch_size + offset};
}

std::int64_t Locator::sample_of(const PlannedCall& reader, std::size_t row,
                                std::uint64_t stand_in) const {
  const Position position = position_of(row, &reader);
  if (stand_in != 0) {
    Random random(hash_of({static_cast<std::uint64_t>(position.index), stand_in}));
    return static_cast<std::int64_t>(random.below(reader.reader->size()));
  }
  return reader.order->sample_at(position, order_key(reader));
}

std::int64_t Locator::chosen_sample(std::size_t row) const {
  return context_.plan.order->sample_at(position_of(row), cursor_.seed);
}

std::uint64_t Locator::order_key(const PlannedCall& reader) const {
  if (context_.plan.order) return cursor_.seed;
  const bool in_step = reader.in_step_with != nullptr;
  const PlannedCall& leader = in_step ? *reader.in_step_with : reader;
  const SampleOrder& order = *leader.order;
  // Each unseeded pipeline draws a seed of its own. An order that followed it would not stay in
  // step with another pipeline's, and could not be restored from another rank's checkpoint.
  const bool sharded = order.meta().number_of_shards > 1;
  const bool shared = sharded ? context_.unseeded : in_step && !cursor_.seed_orders_pairs;
  const std::uint64_t seed = shared ? 0 : cursor_.seed;
  if (leader.call->seed) return leader.key(seed);
  if (order.shuffle() == SampleOrder::Shuffle::kAcrossShards) return seed;
  // The other pipeline's graph may differ, so this is the key of a reader that comes first.
  return shared && in_step ? hash_of({seed, 1}) : leader.key(seed);
}

std::string Locator::describe(std::size_t row) const {
  std::string files;
  for (const PlannedCall* planned : context_.plan.readers) {
    if (!files.empty()) files += " and ";
    files += planned->reader->describe(sample_of(*planned, row));
  }
  if (!files.empty()) return files;
  if (context_.plan.order) return fmt::format("sample {}", chosen_sample(row));
  return fmt::format("sample {} (row {} of batch {}) of epoch {}", position_of(row).index, row,
                     cursor_.batch.iteration, cursor_.batch.epoch_idx);
}

Random Locator::random_for(const PlannedCall& planned, const Position& position) const {
  return Random(hash_of({planned.key(cursor_.seed), static_cast<std::uint64_t>(position.epoch),
                         static_cast<std::uint64_t>(position.shard),
                         static_cast<std::uint64_t>(position.index)}));
}

}  // namespace feedline
