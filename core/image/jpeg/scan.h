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

/// Decodes a scan's coefficients and has the planes draw those they need. Each function is false
/// if anything is irregular, and is safe whatever the scan and the index hold.
class Scan {
 public:
  /// Both must outlive it.
  Scan(const Frame& frame, Planes& planes) : frame_(frame), planes_(planes) {}

  /// Called first.
  bool open();
  /// Reads the whole scan, and notes where each row of MCUs starts.
  bool read_and_index(std::span<std::uint64_t> index);
  /// Reads only the rows that the planes need, as far as they need, and several at once.
  bool read_by_index(std::span<const std::uint64_t> index);

 private:
  struct Place {
    /// In the stream, in bits.
    std::size_t position;
    std::size_t state;
  };
  struct Cursor;
  enum class Progress : std::uint8_t { kInRow, kRowDone, kIrregular };

  /// A state is the place in its block of the last symbol decoded: 0 to 63, then places that no run
  /// may reach, then those at which the end of the block lands.
  static constexpr int kStatesPerBlock = Symbols::kEndOfBlock + kCoefficients;
  static constexpr int kStates = kMostBlocks * kStatesPerBlock + 1;
  static constexpr int kStart = kStates - 1;

  const HuffmanTable* table_for(const HuffmanCode& code, bool is_dc);
  void add_states(int block);

  /// Stores what `symbols` hold, and moves on. False if they hold nothing.
  bool take(const Symbols& symbols, std::uint64_t& bits, Place& at, std::int16_t* words) const;
  /// Decodes the rows in turns until a lookup fails one of them, which it returns.
  template <std::size_t kRows>
  FEEDLINE_WITH_BMI2 Cursor& advance(std::array<Cursor*, kRows> cursors) const;
  /// Does what a lookup cannot: the end of an MCU, a long code, or damage.
  Progress attend(Cursor& cursor);
  Progress finish_mcu(Cursor& cursor);
  bool restart_if_due(Cursor& cursor) const;
  bool finish_row(Cursor& cursor);

  const Frame& frame_;
  Planes& planes_;
  BitStream stream_;

  // By state, so that one symbol follows another without a branch, from block to block.
  /// For the next symbol. Empty at the end of the MCU.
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
