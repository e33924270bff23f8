#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "image/memory/bytes.h"
#include "image/memory/scratch.h"

namespace feedline::image::jpeg {

/// A scan's bits, without its stuffed bytes and restart markers.
class BitStream {
 public:
  /// A position fits in this many bits, so a scan is under 32 MiB.
  static constexpr int kPositionBits = 28;
  static constexpr int kPeekedBits = 57;

  /// False if the scan is too long, or any marker is out of turn.
  bool unstuff(Bytes scan);

  /// In bits. Zeros follow, for as long as an MCU can be.
  std::size_t size() const { return size_; }
  /// The position of each restart marker.
  const std::vector<std::uint32_t>& restarts() const { return restarts_; }

  /// At least kPeekedBits from `position` on, with the first as the highest.
  std::uint64_t peek(std::size_t position) const {
    std::uint64_t bits;
    std::memcpy(&bits, data_ + position / 8, sizeof bits);
    return __builtin_bswap64(bits) << position % 8;
  }

 private:
  Scratch memory_;
  std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
  std::vector<std::uint32_t> restarts_;
};

}  // namespace feedline::image::jpeg
