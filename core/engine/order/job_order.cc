#include "engine/order/job_order.h"

#include <utility>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace feedline {
namespace {

bool keeps_batches_short(Tail tail) { return tail == Tail::kShort || tail == Tail::kAsGiven; }

}  // namespace

JobOrder::JobOrder(const Order& order, std::unique_ptr<Sequence> sequence, std::int64_t batch_size,
                   Sharing sharing)
    : sequence_(std::move(sequence)),
      meta_{.epoch_size = facts().length,
            .epoch_size_padded = facts().length,
            .number_of_shards = order.world_size.value_or(1),
            .shard_id = order.rank.value_or(0),
            .stick_to_shard = true},
      batch_size_(batch_size),
      block_size_(order.blocks ? order.blocks->size : 0),
      seed_(order.seed.value_or(0)),
      shuffles_(order.shuffle),
      sharing_(sharing) {}

Position JobOrder::position_of(std::int64_t epoch, std::int64_t consumed, std::int64_t row,
                               Tail tail) const {
  return {.epoch = epoch, .index = rows_at(consumed, tail).first + row * stride()};
}

std::int64_t JobOrder::sample_at(const Position& position, std::uint64_t key) const {
  return sequence_->sample_at(key, position.epoch, position.index % meta_.epoch_size);
}

OrderMeta JobOrder::describe() const {
  return {facts().samples, facts().length, meta_.shard_id, ranks(), shuffles_, facts().each_once};
}

std::int64_t JobOrder::steps_left(std::int64_t consumed, Tail tail) const {
  const std::int64_t left = meta_.epoch_size - consumed;
  return tail == Tail::kDropped ? left / full_step() : ceil_div(left, full_step());
}

std::int64_t JobOrder::consumed_after(std::int64_t consumed, std::int64_t steps, Tail tail) const {
  if (steps == 0) return consumed;
  if (steps >= steps_left(consumed, tail)) return meta_.epoch_size;
  const std::int64_t after = consumed + steps * full_step();
  if (!keeps_batches_short(tail) || meta_.epoch_size - after >= ranks()) return after;
  if (sharing_ == Sharing::kFewestRows) return meta_.epoch_size - ranks();
  return after - ranks() * (batch_size_ / 2);
}

JobOrder::Rows JobOrder::rows_at(std::int64_t consumed, Tail tail) const {
  const bool is_full = tail == Tail::kFull || tail == Tail::kDropped;
  const std::int64_t rows = is_full ? full_step() : consumed_after(consumed, 1, tail) - consumed;
  const std::int64_t rank = meta_.shard_id;
  return {consumed + (stride() > 1 ? rank : shard_begin(rows, ranks(), rank)), share_of(rows)};
}

std::int64_t JobOrder::share_of(std::int64_t rows) const {
  const std::int64_t rank = meta_.shard_id;
  if (stride() > 1) return (rows + ranks() - 1 - rank) / ranks();
  return shard_begin(rows, ranks(), rank + 1) - shard_begin(rows, ranks(), rank);
}

bool JobOrder::has_a_row_each(std::int64_t consumed, Tail tail) const {
  const std::int64_t left = meta_.epoch_size - consumed;
  return !keeps_batches_short(tail) || left >= ranks() * steps_left(consumed, tail);
}

void JobOrder::require_a_row_each(std::int64_t consumed, Tail tail) const {
  if (has_a_row_each(consumed, tail)) return;
  fail(
      "{} samples of the epoch are left, which cannot give each of {} ranks a row in each of {} "
      "step(s). Give the iterator LastBatchPolicy.MASK, which adds marked rows",
      meta_.epoch_size - consumed, ranks(), steps_left(consumed, tail));
}

}  // namespace feedline
