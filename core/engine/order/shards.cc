#include "engine/order/shards.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/random.h"

namespace feedline {
namespace {

std::int64_t shard_of(const ReaderMeta& meta, std::int64_t epoch) {
  return meta.stick_to_shard ? meta.shard_id : (meta.shard_id + epoch) % meta.number_of_shards;
}

}  // namespace

std::int64_t shard_length(const ReaderMeta& meta, std::int64_t epoch) {
  const std::int64_t shard = shard_of(meta, epoch);
  return shard_begin(meta.epoch_size, meta.number_of_shards, shard + 1) -
         shard_begin(meta.epoch_size, meta.number_of_shards, shard);
}

std::int64_t rows_before(const ReaderMeta& meta, std::int64_t epoch) {
  if (meta.stick_to_shard) return epoch * shard_length(meta, 0);
  return shard_begin(meta.epoch_size, meta.number_of_shards, meta.shard_id + epoch) -
         shard_begin(meta.epoch_size, meta.number_of_shards, meta.shard_id);
}

std::int64_t batches_per_pass(const ReaderMeta& meta, std::int64_t batch_size) {
  return ceil_div(ceil_div(meta.epoch_size, meta.number_of_shards), batch_size);
}

Position ShardOrder::position_of(std::int64_t epoch, std::int64_t rows, std::int64_t row,
                                 Tail tail) const {
  const ReaderMeta& data = meta();
  const bool padded = padding_of(tail).value_or(data.pad_last_batch);
  rows += row;
  if (padded || data.stick_to_shard) {
    const std::int64_t length =
        padded ? batches_per_pass(data, options_.batch_size) * options_.batch_size
               : shard_length(data, epoch);
    epoch += rows / length;
    return {epoch, shard_of(data, epoch), rows % length};
  }
  // Moving on one shard a pass, an unpadded reader walks round the whole list.
  const std::int64_t size = data.epoch_size;
  const std::int64_t shards = data.number_of_shards;
  const std::int64_t first_shard = shard_of(data, epoch);
  const std::int64_t walked = shard_begin(size, shards, first_shard) + rows;
  const std::int64_t place = walked % size;
  const auto shard =
      static_cast<std::int64_t>((static_cast<__int128_t>(place + 1) * shards - 1) / size);
  return {epoch + walked / size * shards + shard - first_shard, shard,
          place - shard_begin(size, shards, shard)};
}

std::int64_t ShardOrder::sample_at(const Position& position, std::uint64_t key) const {
  const auto size = static_cast<std::uint64_t>(meta().epoch_size);
  const auto epoch = static_cast<std::uint64_t>(position.epoch);
  const std::int64_t length = shard_length(meta(), position.epoch);
  const std::int64_t begin =
      shard_begin(meta().epoch_size, meta().number_of_shards, position.shard);
  const std::int64_t index = std::min(position.index, length - 1);
  if (options_.shuffle == Shuffle::kNone) return begin + index;

  const std::uint64_t within =
      permute(index, length, hash_of({key, epoch, static_cast<std::uint64_t>(position.shard)}));
  const std::uint64_t deal = options_.shuffle == Shuffle::kAcrossShards ? epoch : 0;
  return static_cast<std::int64_t>(
      permute(begin + within, size, hash_of({options_.shared_key, deal})));
}

}  // namespace feedline
