#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/jpeg/bit_stream.h"

namespace feedline::image::jpeg {

/// What is needed to begin decoding at a row of MCUs. An index is one of these, packed, for each
/// row. Index files store them, so the packing may change only with those files' version.
struct RowStart {
  static constexpr int kDcBits = (64 - BitStream::kPositionBits) / 3;
  /// A predictor must be from its negative to one less than it.
  static constexpr int kDcBias = 1 << (kDcBits - 1);

  /// In the BitStream.
  std::size_t position = 0;
  std::array<int, 3> dc{};

  std::uint64_t packed() const {
    std::uint64_t word = position;
    for (const int value : dc) word = word << kDcBits | (value + kDcBias);
    return word;
  }

  static RowStart unpack(std::uint64_t word) {
    RowStart start;
    for (int c = 2; c >= 0; --c, word >>= kDcBits) {
      start.dc[c] = static_cast<int>(word % (1 << kDcBits)) - kDcBias;
    }
    start.position = word;
    return start;
  }
};

}  // namespace feedline::image::jpeg
