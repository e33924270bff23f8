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
  kDropped = 4,  ///< The job's order leaves out a last step that it cannot fill.
};

/// What overrides the readers' `pad_last_batch`, if anything does.
inline std::optional<bool> padding_of(Tail tail) {
  if (tail == Tail::kPadded || tail == Tail::kShort) return tail == Tail::kPadded;
  return std::nullopt;
}

/// The first sample of shard `shard` of `shards`; the shard ends where the next begins.
inline std::int64_t shard_begin(std::int64_t size, std::int64_t shards, std::int64_t shard) {
  return static_cast<std::int64_t>(static_cast<__int128_t>(size) * shard / shards);
}

/// Maps a batch's rows to samples. It is a pure function, so it needs no state or replay. There are
/// two: DALI's shards, and the job's order.
class SampleOrder {
 public:
  /// How DALI's arguments shuffle.
  enum class Shuffle : std::uint8_t {
    kNone,
    kWithinShards,  ///< Shards are dealt once; each is reshuffled for every pass.
    kAcrossShards,  ///< Shards are dealt anew for every pass.
  };

  virtual ~SampleOrder() = default;

  virtual const ReaderMeta& meta() const = 0;
  virtual Shuffle shuffle() const { return Shuffle::kNone; }
  /// The position of a row of the batch that starts `rows` rows into pass `epoch`.
  virtual Position position_of(std::int64_t epoch, std::int64_t rows, std::int64_t row,
                               Tail tail) const = 0;
  /// `key` selects the shuffle.
  virtual std::int64_t sample_at(const Position& position, std::uint64_t key) const = 0;
};

}  // namespace feedline
