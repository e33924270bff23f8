#pragma once

#include <algorithm>
#include <cstdint>

#include "base/random.h"
#include "feedline/order.h"
#include "sampling/shuffle.h"

namespace feedline {

/// As shuffled(), but the samples of a block stay near each other, and in one lane.
///
/// The blocks are shuffled and laid end to end. That list is cut into the lanes, which take turns
/// place by place, and each window of it is shuffled. Windows are counted along the whole list, so
/// the lanes do not all need new blocks at once.
inline std::uint64_t shuffled_in_blocks(std::uint64_t place, std::uint64_t size,
                                        const Blocks& blocks, std::uint64_t key) {
  const auto block = static_cast<std::uint64_t>(blocks.size);
  const auto lanes = static_cast<std::uint64_t>(blocks.lanes);
  const std::uint64_t window = block * blocks.window;
  const auto lane_begin = [&](std::uint64_t lane) {
    return lane * (size / lanes) + std::min(lane, size % lanes);
  };

  const std::uint64_t lane = place % lanes;
  std::uint64_t listed = lane_begin(lane) + place / lanes;
  const std::uint64_t begin = std::max(listed / window * window, lane_begin(lane));
  const std::uint64_t end = std::min((listed / window + 1) * window, lane_begin(lane + 1));
  listed = begin + shuffled(listed - begin, end - begin, hash_of({key, begin}));

  if (const std::uint64_t whole_blocks = size / block; listed / block < whole_blocks) {
    listed = shuffled(listed / block, whole_blocks, key) * block + listed % block;
  }
  // The blocks start elsewhere under each key, so no sample always has the same neighbours.
  return (listed + hash_of({key}) % size) % size;
}

}  // namespace feedline
