#pragma once

#include <array>
#include <cstdint>

#include "image/jpeg/frame.h"

namespace feedline::image::jpeg {

/// A lookup table entry for one or two symbols. A symbol is a Huffman code and its magnitude bits.
struct alignas(8) Symbols {
  /// The run given to the end-of-block code. It is longer than any real run can overshoot a block.
  static constexpr int kEndOfBlock = kCoefficients + 16;

  /// The number of bits to consume. Zero marks an empty entry.
  std::uint8_t length;
  /// How many of those bits select the entry. The rest belong to the last symbol's magnitude.
  std::uint8_t prefix_length;
  /// How many coefficients precede the first symbol's and the last's. Equal if there is one symbol.
  std::uint8_t first_run, last_run;
  /// The value of the first coefficient, if there are two.
  std::int16_t first;
  /// Adding this to the consumed bits, read as a number, gives the last coefficient's value.
  std::int16_t offset;
};

class HuffmanTable {
 public:
  static constexpr int kLookupBits = 10;
  /// No table entry consumes more bits, so one load of the stream is enough for three lookups.
  static constexpr int kLongestLookedUp = 19;
  /// An entry holds two symbols only if the first one's run is at most this.
  static constexpr int kLongestFirstRun = 3;
  /// Indexed by the next kLookupBits of the stream. The rare longer codes have empty entries.
  using Lookup = std::array<Symbols, 1 << kLookupBits>;

  /// Returns false if the code is malformed. `code.symbols` must outlive the table.
  bool build(const HuffmanCode& code, bool is_dc);

  const Lookup& singles() const { return singles_; }
  /// Decodes two AC symbols at once where they fit. Use it only if the first cannot end the block.
  const Lookup& doubles() const { return doubles_; }
  /// Decodes one symbol without the tables. The result is empty if it is invalid in an 8-bit JPEG.
  Symbols search(std::uint64_t bits) const;

 private:
  Symbols meaning(int length, int code, bool negative) const;
  void add_doubles(int start, int count, const Symbols& first);

  Lookup singles_, doubles_;
  /// At [length - 1]: the smallest 16-bit value that starts with no code of that length or less.
  std::array<std::uint16_t, kLongestCode> limits_;
  /// At [length - 1]: what to add to a code of that length to get its index in `symbols_`.
  std::array<int, kLongestCode> places_;
  const std::uint8_t* symbols_;
  bool is_dc_;
};

}  // namespace feedline::image::jpeg
