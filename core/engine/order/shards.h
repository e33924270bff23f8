#pragma once

#include <cstdint>

#include "engine/order/order.h"

namespace feedline {

/// The length of the shard that `meta`'s rank reads in pass `epoch`.
std::int64_t shard_length(const ReaderMeta& meta, std::int64_t epoch);
/// The rows of all the passes that `meta`'s rank makes before that one, without padding.
std::int64_t rows_before(const ReaderMeta& meta, std::int64_t epoch);
/// The batches that the longest shard needs.
std::int64_t batches_per_pass(const ReaderMeta& meta, std::int64_t batch_size);

/// DALI's order, in which each rank reads a contiguous shard of the list.
class ShardOrder final : public SampleOrder {
 public:
  struct Options {
    ReaderMeta meta;
    std::int64_t batch_size = 1;
    Shuffle shuffle = Shuffle::kNone;
    /// The key that assigns samples to shards. All ranks must agree on it.
    std::uint64_t shared_key = 0;
  };

  explicit ShardOrder(const Options& options) : options_(options) {}

  const ReaderMeta& meta() const override { return options_.meta; }
  Shuffle shuffle() const override { return options_.shuffle; }
  /// `rows` counts this rank's, and may reach into later passes.
  Position position_of(std::int64_t epoch, std::int64_t rows, std::int64_t row = 0,
                       Tail tail = Tail::kAsGiven) const override;
  /// Past the end of its shard, that is the last sample again. The key orders the shard, and may
  /// differ between ranks.
  std::int64_t sample_at(const Position& position, std::uint64_t key) const override;

 private:
  Options options_;
};

}  // namespace feedline
