#pragma once

#include <array>
#include <cstdint>

#include "image/jpeg/frame.h"

namespace feedline::image::jpeg {

/// What some bits mean: one symbol, or two. A symbol is a code and the magnitude bits after it.
struct alignas(8) Symbols {
  /// The run of the code that ends a block: longer than any run that overshoots one.
  static constexpr int kEndOfBlock = kCoefficients + 16;

  /// In bits. Zero if they mean nothing.
  std::uint8_t length;
  /// How many of them tell what they mean. The rest are magnitude.
  std::uint8_t telling;
  /// Coefficients before the first symbol's and before the last one's. The same for one symbol.
  std::uint8_t first_run, last_run;
  /// The first of two coefficients.
  std::int16_t first;
  /// Added to the bits, as a number, gives the last coefficient.
  std::int16_t offset;
};

class HuffmanTable {
 public:
  static constexpr int kLookupBits = 10;
  /// Nothing in a lookup is longer, so that one load has the bits for three.
  static constexpr int kLongestLookedUp = 19;
  /// The first of two symbols has no longer a run than this.
  static constexpr int kLongestFirstRun = 3;
  /// By the next bits. It has nothing for the rare codes that are too long.
  using Lookup = std::array<Symbols, 1 << kLookupBits>;

  /// False if the code is malformed. The table refers to its symbols.
  bool build(const HuffmanCode& code, bool is_dc);

  const Lookup& singles() const { return singles_; }
  /// Has two symbols wherever they fit. Only for AC, and only where the first cannot fill a block.
  const Lookup& doubles() const { return doubles_; }
  /// The symbol that the bits start with. None if they are no code, or one that 8 bits never need.
  Symbols search(std::uint64_t bits) const;

 private:
  Symbols meaning(int length, int code, bool negative) const;
  void add_doubles(int start, int count, const Symbols& first);

  Lookup singles_, doubles_;
  /// By length less one: the first 16 bits that start with no code so short.
  std::array<std::uint16_t, kLongestCode> limits_;
  /// By length less one: what turns a code into its place in `symbols_`.
  std::array<int, kLongestCode> places_;
  const std::uint8_t* symbols_;
  bool is_dc_;
};

}  // namespace feedline::image::jpeg
