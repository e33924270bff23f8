#pragma once

#include <array>
#include <cstdint>

#include "image/jpeg/frame.h"

namespace feedline::image::jpeg {

/// A lookup table entry for one or two symbols. A symbol is a Huffman code and its magnitude bits.
struct alignas(8) Symbols {
  /// The number of bits to consume. Zero marks an empty entry.
  std::uint8_t length;
  /// How many of those bits select the entry. The rest belong to the last symbol's magnitude.
  std::uint8_t prefix_length;
  /// How many coefficients further the last symbol's is.
  std::uint8_t advance;
  /// 63 if the last symbol ends the block, and otherwise 0.
  std::uint8_t ending;
  /// The value of the very next coefficient, if there are two symbols.
  std::int16_t first;
  /// Adding this to the consumed bits, read as a number, gives the last coefficient's value.
  std::int16_t offset;

  /// The last coefficient's value, if `bits` start with these symbols.
  std::int16_t last(std::uint64_t bits) const {
    return static_cast<std::int16_t>((bits >> (64 - length)) + offset);
  }
};

/// One of a file's Huffman codes.
class HuffmanTable {
 public:
  static constexpr int kLookupBits = 10;
  /// No table entry consumes more bits, so one load of the stream is enough for three lookups.
  static constexpr int kLongestLookedUp = 19;
  /// A lookup is indexed by the next kLookupBits of the stream. Longer codes have empty entries.
  static constexpr int kEntries = 1 << kLookupBits;

  /// Returns false if the code is malformed. Its memory must outlive the table.
  bool build(const HuffmanCode& code, bool is_dc);
  bool is_dc() const { return is_dc_; }

  /// Decodes one symbol without a lookup. The result is empty if it is invalid in an 8-bit JPEG.
  Symbols search(std::uint64_t bits) const;
  /// Calls `use(length, code, symbol)` for each valid code of up to `longest` bits, taking its
  /// magnitude to be positive.
  template <typename Use>
  void for_each_code(int longest, const Use& use) const {
    for (int length = 1, code = 0; length <= longest; ++length, code *= 2) {
      for (const int end = code + code_.counts[length - 1]; code < end; ++code) {
        if (const Symbols symbol = meaning(length, code, false); symbol.length != 0) {
          use(length, code, symbol);
        }
      }
    }
  }

  /// Writes a lookup with one symbol in each entry.
  void write_singles(Symbols* lookup) const;
  /// Writes one with two AC symbols where they fit. Use it only if the first cannot end the block.
  static void write_doubles(const Symbols* singles, Symbols* lookup);

 private:
  Symbols meaning(int length, int code, bool negative) const;

  /// At [length - 1]: the smallest 16-bit value that starts with no code of that length or less.
  std::array<std::uint16_t, kLongestCode> limits_;
  /// At [length - 1]: what to add to a code of that length to get its index among the symbols.
  std::array<int, kLongestCode> places_;
  HuffmanCode code_;
  bool is_dc_;
};

/// The tables of a frame, each once, with a lookup or two for each.
class Codebook {
 public:
  static constexpr int kMostTables = 6;

  /// Returns false if a code is malformed. The frame's memory must outlive the book.
  bool build(const Frame& frame);

  int size() const { return size_; }
  const HuffmanTable& operator[](int table) const { return tables_[table]; }
  /// The tables of a block of an MCU.
  int dc_of(int block) const { return dc_[block]; }
  int ac_of(int block) const { return ac_[block]; }

  /// Where a table's lookups begin among the entries. Only an AC table has doubles.
  static int singles_of(int table) { return 2 * table * HuffmanTable::kEntries; }
  static int doubles_of(int table) { return singles_of(table) + HuffmanTable::kEntries; }
  /// The symbols that `bits` start with. If the entry is empty, search the table.
  const Symbols& look_up(std::size_t lookup, std::uint64_t bits) const {
    return entries_[lookup + (bits >> (64 - HuffmanTable::kLookupBits))];
  }

 private:
  std::array<Symbols, 2 * kMostTables * HuffmanTable::kEntries> entries_;
  std::array<HuffmanTable, kMostTables> tables_;
  std::array<int, kMostBlocks> dc_{}, ac_{};
  int size_ = 0;
};

}  // namespace feedline::image::jpeg
