#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/jpeg/huffman.h"

namespace feedline::image::jpeg {

/// Passes over one symbol or several, whose values nobody wants.
struct alignas(2) Stride {
  /// The number of bits. Zero marks an empty entry.
  std::uint8_t length;
  /// The number of states.
  std::uint8_t advance;
};

/// A frame's codes as a state machine, which crosses blocks and MCUs without a branch.
///
/// A state is a block of the MCU, and the position in it of the last symbol. 0 to 63 are
/// coefficients, the next ones mean that a run overshot the block, and the rest follow an
/// end-of-block symbol.
class Strides {
 public:
  /// The book must outlive it.
  Strides(const Codebook& book, int blocks);

  /// The state before an MCU.
  std::size_t start() const { return start_; }
  /// If the entry is empty, search().
  const Stride& look_up(std::size_t state, std::uint64_t bits) const {
    return lookups_[state][bits >> (64 - kBits)];
  }
  /// Passes over the rare long code. The result is empty if the scan is damaged.
  Stride search(std::size_t state, std::uint64_t bits) const;
  std::size_t after(std::size_t state, const Stride& stride) const {
    return bases_[state] + stride.advance;
  }
  /// 1 if the next symbol begins a block, and otherwise 0.
  std::size_t ends_block(std::size_t state) const { return ends_block_[state]; }

 private:
  static constexpr int kBits = 11;
  /// Several symbols make one stride only if they pass no more coefficients than this.
  static constexpr int kMostJoined = 8;
  /// The advance of the end-of-block symbol. It is more than any real run can overshoot a block.
  static constexpr int kEnding = 128;
  static constexpr int kStatesPerBlock = kEnding + kCoefficients;
  static constexpr int kStates = kMostBlocks * kStatesPerBlock;
  using Lookup = std::array<Stride, 1 << kBits>;
  static constexpr Lookup kNoStrides{};

  static Stride stride_of(const Symbols& symbol);
  static void write_singles(const HuffmanTable& table, Lookup& lookup);
  static void write_joined(const HuffmanTable& table, Lookup& lookup);
  void add_states(int block, int following);

  std::array<const Stride*, kStates> lookups_;
  /// What an advance is added to. For a block's end, it is one less than the next block's start.
  std::array<std::int16_t, kStates> bases_;
  std::array<std::uint8_t, kStates> ends_block_;
  std::array<Lookup, Codebook::kMostTables> singles_, joined_;
  const Codebook& book_;
  std::size_t start_;
};

}  // namespace feedline::image::jpeg
