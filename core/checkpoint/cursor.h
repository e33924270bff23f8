#pragma once

#include <cstdint>

#include "feedline/source.h"

namespace feedline {

constexpr std::int64_t kLastEpoch = std::int64_t{1} << 31;

/// All that a running pipeline remembers. Each batch is a function of its cursor.
struct Cursor {
  std::uint64_t seed = 0;
  /// For LastBatchPolicy::kMask: readers pad and sources keep their tail, whatever their flags.
  bool exact = false;
  /// As external sources count them.
  BatchInfo batch;
  /// Whether a source has ended the epoch.
  bool ended = false;
  /// Readers never stop: they are `rows` rows past the start of this pass.
  std::int64_t reader_epoch = 0;
  std::int64_t rows = 0;
};

}  // namespace feedline
