#pragma once

#include <cstdint>

#include "base/fail.h"
#include "engine/order/order.h"
#include "feedline/source.h"

namespace feedline {

constexpr std::int64_t kLastEpoch = std::int64_t{1} << 31;
constexpr std::int64_t kMostRows = std::int64_t{1} << 60;

/// All that a running pipeline remembers. Each batch is a function of its cursor.
struct Cursor {
  std::uint64_t seed = 0;
  /// False if the seed was drawn at random. Readers that must stay in step with another pipeline's
  /// then ignore the seed. A restored job keeps this flag, and so keeps its order.
  bool seed_orders_pairs = true;
  /// The batch and the epoch, as external sources count them.
  BatchInfo batch;
  /// Whether a source has ended the epoch.
  bool ended = false;
  /// Readers never stop: they are `rows` rows past the start of this pass. Under the job's order,
  /// that counts all ranks' rows.
  std::int64_t reader_epoch = 0;
  std::int64_t rows = 0;
  /// Rows of this batch that an iterator has already delivered.
  std::int64_t rows_taken = 0;

  Tail tail = Tail::kAsGiven;
  /// With kShort, an epoch ends after every `epoch_rows` rows if that is positive, or with each
  /// pass of the reader of this index if there is one.
  std::int64_t epoch_rows = 0;
  std::int64_t epoch_reader = -1;
};

/// The start of pass `epoch` of the readers and the sources. Throws Error if it is out of range.
inline Cursor start_of(std::int64_t epoch, Tail tail) {
  if (epoch < 0 || epoch > kLastEpoch) {
    fail<ErrorKind::kValue>("an epoch must be from 0 to {}, not {}", kLastEpoch, epoch);
  }
  return {.batch = {.epoch_idx = epoch}, .reader_epoch = epoch, .tail = tail};
}

}  // namespace feedline
