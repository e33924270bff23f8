#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace feedline {

/// Maps `index` through the permutation of [0, size) that `key` selects. It takes about a fifth of
/// the time of permute(), which must stay as it is for the checkpoints of DALI's shards.
///
/// It is a Feistel network on the next power of two, applied until the result is in range. The many
/// rounds and the floor of 16 values keep the shortest lists uniform too.
inline std::uint64_t shuffled(std::uint64_t index, std::uint64_t size, std::uint64_t key) {
  constexpr int kRounds = 24;
  const int bits = std::max<int>(std::bit_width(size - 1), 4);
  const int low_bits = bits / 2;
  do {
    std::uint64_t high = index >> low_bits;
    std::uint64_t low = index - (high << low_bits);
    int high_width = bits - low_bits;
    int low_width = low_bits;
    for (std::uint64_t round = 0, state = key; round < kRounds; ++round) {
      // SplitMix64's step and mixing. Its last shift would not reach the top bits, which are used.
      state += 0x9e3779b97f4a7c15;
      std::uint64_t mixed = state + low;
      mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
      mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
      high = (high + (mixed >> (64 - high_width))) & ((std::uint64_t{1} << high_width) - 1);
      std::swap(high, low);
      std::swap(high_width, low_width);
    }
    index = high << low_bits | low;
  } while (index >= size);
  return index;
}

}  // namespace feedline
