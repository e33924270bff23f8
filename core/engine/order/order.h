#pragma once

#include <cstdint>
#include <optional>

#include "feedline/pipeline.h"

namespace feedline {

/// The place of a batch's row in the data. Random streams are keyed by it.
struct Position {
  std::int64_t epoch = 0;
  std::int64_t shard = 0;
  std::int64_t index = 0;
};

/// What becomes of the rows at the end of the data. Checkpoints store the numbers.
enum class Tail : std::uint8_t {
  kAsGiven = 0,  ///< Readers and sources follow their own arguments.
  kFull = 1,     ///< Likewise, but a source's short last batch is dropped by default.
  kPadded = 2,   ///< Readers pad and sources keep their last batch, whatever their arguments.
  kShort = 3,    ///< Readers never pad, and a batch ends where the epoch does.
};

/// The first sample of shard `shard` of `shards`; the shard ends where the next begins.
std::int64_t shard_begin(std::int64_t size, std::int64_t shards, std::int64_t shard);
/// The length of the shard that `meta`'s rank reads in pass `epoch`.
std::int64_t shard_length(const ReaderMeta& meta, std::int64_t epoch);
/// The rows of all the passes that `meta`'s rank makes before that one, without padding.
std::int64_t rows_before(const ReaderMeta& meta, std::int64_t epoch);
/// The batches that the longest shard needs.
std::int64_t batches_per_pass(const ReaderMeta& meta, std::int64_t batch_size);

/// Maps a position to a reader's sample. It is a pure function, so it needs no state or replay.
class Order {
 public:
  enum class Shuffle : std::uint8_t {
    kNone,
    kWithinShards,  ///< Shards are dealt once; each is reshuffled for every pass.
    kAcrossShards,  ///< Shards are dealt anew for every pass.
  };
  struct Options {
    ReaderMeta meta;
    std::int64_t batch_size = 1;
    Shuffle shuffle = Shuffle::kNone;
    /// The key that assigns samples to shards. All ranks must agree on it.
    std::uint64_t shared_key = 0;
  };

  explicit Order(const Options& options) : options_(options) {}

  const ReaderMeta& meta() const { return options_.meta; }
  Shuffle shuffle() const { return options_.shuffle; }
  /// Where the reader is `rows` rows after the start of pass `epoch`. `pad` overrides its own flag.
  Position locate(std::int64_t epoch, std::int64_t rows, std::optional<bool> pad = {}) const;
  /// The sample at a position. Past the end of its shard, that is the last one again.
  /// `own_key` orders the shard, and may differ between ranks.
  std::int64_t sample_at(const Position& position, std::uint64_t own_key) const;

 private:
  Options options_;
};

}  // namespace feedline
