#include "image/jpeg/scan.h"

#include <algorithm>

namespace feedline::image::jpeg {
namespace {

constexpr int kLookupsPerPeek = BitStream::kPeekedBits / HuffmanTable::kLongestLookedUp;
constexpr int kDcBits = (64 - BitStream::kPositionBits) / 3;
constexpr int kDcBias = 1 << (kDcBits - 1);
constexpr int kPairWords = 2 * kCoefficients;

constexpr HuffmanTable::Lookup kNoSymbols{};

/// Maps a coefficient's position in zigzag order to its index in a BlockPair.
constexpr auto kPlaces = [] {
  std::array<std::uint16_t, kCoefficients> places{};
  auto next = places.begin();
  for (int diagonal = 0; diagonal < 2 * kSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 0 ? diagonal - i : i, column = diagonal - row;
      if (row < kSide && column < kSide) *next++ = BlockPair::place(row, column);
    }
  }
  return places;
}();

}  // namespace

/// The state of decoding one row of MCUs.
struct Scan::Cursor {
  Place at{0, kStart};
  /// The current MCU's half of `blocks`.
  std::int16_t* words = nullptr;
  int x = 0, y = 0, end = 0;
  std::array<int, 3> dc{};
  McuPair blocks;

  void begin_row(int row, int length) {
    x = 0;
    y = row;
    end = length;
    blocks = {};
    words = reinterpret_cast<std::int16_t*>(&blocks);
  }

  /// Packs what is needed to resume at the start of a row: the bit position and the DC predictors.
  std::uint64_t save() const {
    std::uint64_t entry = at.position;
    for (const int value : dc) entry = entry << kDcBits | (value + kDcBias);
    return entry;
  }

  void restore(std::uint64_t entry) {
    for (int c = 2; c >= 0; --c, entry >>= kDcBits) {
      dc[c] = static_cast<int>(entry % (1 << kDcBits)) - kDcBias;
    }
    at.position = entry;
  }
};

bool Scan::open() {
  for (int c = 0; c < frame_.channels; ++c) {
    const Component& component = frame_.components[c];
    tables_[c] = {table_for(component.dc, true), table_for(component.ac, false)};
    if (tables_[c][0] == nullptr || tables_[c][1] == nullptr) return false;
  }
  for (int block = 0; block < frame_.blocks(); ++block) add_states(block);
  lookups_[kStart] = &tables_[0][0]->singles();
  next_[kStart] = 0;
  return stream_.unstuff(frame_.scan);
}

const HuffmanTable* Scan::table_for(const HuffmanCode& code, bool is_dc) {
  std::size_t i = 0;
  while (built_from_[i] != nullptr && built_from_[i] != code.counts) ++i;
  if (built_from_[i] == nullptr && !built_[i].build(code, is_dc)) return nullptr;
  built_from_[i] = code.counts;
  return &built_[i];
}

void Scan::add_states(int block) {
  const int first = block * kStatesPerBlock;
  const HuffmanTable& ac = *tables_[frame_.component_of(block)][1];
  const auto* after = block + 1 < frame_.blocks()
                          ? &tables_[frame_.component_of(block + 1)][0]->singles()
                          : &kNoSymbols;
  for (int i = 0; i < kStatesPerBlock; ++i) {
    const bool is_last = i == kCoefficients - 1 || i >= Symbols::kEndOfBlock;
    const bool has_room = i + HuffmanTable::kLongestFirstRun + 2 < kCoefficients;
    lookups_[first + i] = is_last             ? after
                          : has_room          ? &ac.doubles()
                          : i < kCoefficients ? &ac.singles()
                                              : &kNoSymbols;
    next_[first + i] = first + (is_last ? kStatesPerBlock : i + 1);
    // The end-of-block symbol stores a zero in the last coefficient, which is zero anyway.
    places_[first + i] = block * kPairWords + kPlaces[std::min(i, kCoefficients - 1)];
  }
}

[[gnu::always_inline]] inline bool Scan::take(const Symbols& symbols, std::uint64_t& bits,
                                              Place& at, std::int16_t* words) const {
  const std::size_t length = symbols.length;
  if (length == 0) [[unlikely]]
    return false;
  const std::size_t next = next_[at.state];
  at = {at.position + length, next + symbols.last_run};
  const std::int16_t last = (bits >> (64 - length)) + symbols.offset;
  bits <<= length;
  words[places_[next + symbols.first_run]] = symbols.first;
  words[places_[at.state]] = last;
  return true;
}

template <std::size_t kRows>
Scan::Cursor& Scan::advance(std::array<Cursor*, kRows> cursors) const {
  // Local copies stay in registers. Reloading from memory would make each row wait for the other.
  std::array<Place, kRows> at;
  std::array<std::int16_t*, kRows> words;
  std::array<std::uint64_t, kRows> bits;
  for (std::size_t i = 0; i < kRows; ++i) {
    at[i] = cursors[i]->at;
    words[i] = cursors[i]->words;
  }
  while (true) {
    for (std::size_t i = 0; i < kRows; ++i) bits[i] = stream_.peek(at[i].position);
#pragma GCC unroll 3
    for (int turn = 0; turn < kLookupsPerPeek; ++turn) {
#pragma GCC unroll 2
      for (std::size_t i = 0; i < kRows; ++i) {
        const auto& lookup = *lookups_[at[i].state];
        if (take(lookup[bits[i] >> (64 - HuffmanTable::kLookupBits)], bits[i], at[i], words[i]))
          continue;
        for (std::size_t row = 0; row < kRows; ++row) cursors[row]->at = at[row];
        return *cursors[i];
      }
    }
  }
}

Scan::Progress Scan::decode_slow_path(Cursor& cursor) {
  const int next = next_[cursor.at.state];
  if (next == frame_.blocks() * kStatesPerBlock) return finish_mcu(cursor);
  if (lookups_[cursor.at.state] == &kNoSymbols) return Progress::kIrregular;

  std::uint64_t bits = stream_.peek(cursor.at.position);
  const auto& tables = tables_[frame_.component_of(next / kStatesPerBlock)];
  const Symbols symbol = tables[next % kStatesPerBlock == 0 ? 0 : 1]->search(bits);
  return take(symbol, bits, cursor.at, cursor.words) ? Progress::kInRow : Progress::kIrregular;
}

Scan::Progress Scan::finish_mcu(Cursor& cursor) {
  if (cursor.at.position > stream_.size()) return Progress::kIrregular;
  for (int block = 0; block < frame_.blocks(); ++block) {
    int& dc = cursor.dc[frame_.component_of(block)];
    dc += cursor.words[block * kPairWords];
    if (dc < -kDcBias || dc >= kDcBias) return Progress::kIrregular;
    cursor.words[block * kPairWords] = dc;
  }

  const Rect& wanted = planes_.mcus();
  const int x = cursor.x++ - wanted.x, y = cursor.y - wanted.y;
  if (y >= 0 && y < wanted.height) {
    const bool pair_is_whole = x % 2 == 1 || x + 1 == wanted.width;
    if (x == -1) cursor.blocks = {};  // Clear the coefficients that skipped MCUs left behind.
    if (x >= 0 && x < wanted.width && pair_is_whole && !planes_.draw(cursor.blocks, x & ~1, y)) {
      return Progress::kIrregular;
    }
  }
  const bool is_second = x >= 0 && x % 2 == 0;
  cursor.words = reinterpret_cast<std::int16_t*>(&cursor.blocks) + is_second * BlockPair::kSecond;
  cursor.at.state = kStart;
  if (frame_.restart_interval > 0 && !restart_if_due(cursor)) return Progress::kIrregular;
  return cursor.x == cursor.end ? Progress::kRowDone : Progress::kInRow;
}

bool Scan::restart_if_due(Cursor& cursor) const {
  const Extent mcus = frame_.mcus();
  const int done = cursor.y * mcus.width + cursor.x;
  if (done % frame_.restart_interval != 0 || done == mcus.area()) return true;
  cursor.at.position = (cursor.at.position + 7) / 8 * 8;
  cursor.dc = {};
  const std::size_t marker = done / frame_.restart_interval - 1;
  return marker < stream_.restarts().size() && stream_.restarts()[marker] == cursor.at.position;
}

bool Scan::read_and_index(std::span<std::uint64_t> index) {
  const Extent mcus = frame_.mcus();
  const int interval = frame_.restart_interval;
  if (std::ssize(stream_.restarts()) != (interval > 0 ? (mcus.area() - 1) / interval : 0)) {
    return false;
  }
  Cursor cursor;
  for (int y = 0; y < mcus.height; ++y) {
    index[y] = cursor.save();
    cursor.begin_row(y, mcus.width);
    if (!finish_row(cursor)) return false;
  }
  return true;
}

bool Scan::read_by_index(std::span<const std::uint64_t> index) {
  const Rect wanted = planes_.mcus();
  const int end = wanted.y + wanted.height;
  int y = wanted.y;
  const auto begin_next_row = [&](Cursor& cursor) {
    cursor.restore(index[y]);
    cursor.begin_row(y++, wanted.x + wanted.width);
    return cursor.at.position <= stream_.size();
  };

  // Each symbol depends on the one before, which leaves the processor time to decode a second row
  // almost for free. A third row is slower, because there are not enough registers.
  Cursor one, other;
  if (!begin_next_row(one)) return false;
  if (y == end) return finish_row(one);
  if (!begin_next_row(other)) return false;
  while (true) {
    Cursor& stalled = advance(std::array{&one, &other});
    const Progress progress = decode_slow_path(stalled);
    if (progress == Progress::kInRow) continue;
    if (progress == Progress::kIrregular) return false;
    if (y == end) return finish_row(&stalled == &one ? other : one);
    if (!begin_next_row(stalled)) return false;
  }
}

bool Scan::finish_row(Cursor& cursor) {
  Progress progress = Progress::kInRow;
  while (progress == Progress::kInRow) progress = decode_slow_path(advance(std::array{&cursor}));
  return progress == Progress::kRowDone;
}

}  // namespace feedline::image::jpeg
