#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "image/jpeg/bit_stream.h"
#include "image/jpeg/frame.h"
#include "image/jpeg/huffman.h"
#include "image/jpeg/planes.h"

// Shifts are most of the work, and every processor that is_supported() has the fast ones.
#ifdef __x86_64__
#define FEEDLINE_WITH_BMI2 [[gnu::target("bmi2")]]
#else
#define FEEDLINE_WITH_BMI2
#endif

namespace feedline::image::jpeg {

/// Huffman-decodes a scan and passes the MCUs that are needed to `planes`. Each method returns
/// false if anything is irregular, and is memory-safe whatever the scan and the index contain.
class Scan {
 public:
  /// Both arguments must outlive the scan.
  Scan(const Frame& frame, Planes& planes) : frame_(frame), planes_(planes) {}

  /// Builds the Huffman tables and loads the bit stream. Call it first.
  bool open();
  /// Reads the whole scan, and notes where each row of MCUs starts.
  bool read_and_index(std::span<std::uint64_t> index);
  /// Reads only the rows that the planes need, up to the last MCU needed, two rows at a time.
  bool read_by_index(std::span<const std::uint64_t> index);

 private:
  struct Place {
    /// The position in the stream, in bits.
    std::size_t position;
    std::size_t state;
  };
  struct Cursor;
  enum class Progress : std::uint8_t { kInRow, kRowDone, kIrregular };

  /// A state is the position in its block of the last symbol decoded. 0 to 63 are coefficients, the
  /// next ones mean that a run overshot the block, and the rest follow an end-of-block symbol.
  static constexpr int kStatesPerBlock = Symbols::kEndOfBlock + kCoefficients;
  static constexpr int kStates = kMostBlocks * kStatesPerBlock + 1;
  static constexpr int kStart = kStates - 1;

  const HuffmanTable* table_for(const HuffmanCode& code, bool is_dc);
  void add_states(int block);

  /// Stores the coefficients of a table entry and advances. Returns false if the entry is empty.
  bool take(const Symbols& symbols, std::uint64_t& bits, Place& at, std::int16_t* words) const;
  /// The fast path. Interleaves the rows until one hits an empty entry, and returns that row.
  template <std::size_t kRows>
  FEEDLINE_WITH_BMI2 Cursor& advance(std::array<Cursor*, kRows> cursors) const;
  /// Handles what the lookup tables cannot: the end of an MCU, a long code, or damage.
  Progress decode_slow_path(Cursor& cursor);
  Progress finish_mcu(Cursor& cursor);
  bool restart_if_due(Cursor& cursor) const;
  bool finish_row(Cursor& cursor);

  const Frame& frame_;
  Planes& planes_;
  BitStream stream_;

  // The next three are indexed by state, so that decoding crosses blocks without a branch.
  std::array<const HuffmanTable::Lookup*, kStates> lookups_;
  /// The state after a symbol with no run.
  std::array<std::uint16_t, kStates> next_;
  /// Where the symbol's value goes, among the words of an McuPair.
  std::array<std::uint16_t, kStates> places_;

  /// By component: DC, then AC.
  std::array<std::array<const HuffmanTable*, 2>, 3> tables_{};
  std::array<HuffmanTable, 6> built_;
  std::array<const std::uint8_t*, 6> built_from_{};
};

}  // namespace feedline::image::jpeg
