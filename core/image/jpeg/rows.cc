#include "image/jpeg/rows.h"

#include <algorithm>
#include <utility>

#include "image/jpeg/lanes.h"
#include "image/jpeg/row_start.h"

namespace feedline::image::jpeg {
namespace {

/// Leaving the decoding loop costs a mispredicted branch, but a longer stretch of blocks would push
/// the tables out of the nearest cache.
constexpr int kStretchBlocks = 36;

/// A first block stands before the stretch, and the last ones take what a lane reads past its end.
constexpr int kHeldBlocks = 1 + kStretchBlocks + kBlocksPerPeek;
constexpr std::size_t kBeforeStretch = kCoefficients - 1;

/// Knows which lookup decodes what follows each coefficient that is held.
class Lookups {
 public:
  Lookups(const Codebook& book, int blocks) : book_(book) {
    for (int block = 0; block < kHeldBlocks; ++block) {
      std::uint16_t* own = &after_[block * kCoefficients];
      const int ac = book.ac_of((block + blocks - 1) % blocks);
      std::fill_n(own, kCoefficients - 2, Codebook::doubles_of(ac));
      own[kCoefficients - 2] = Codebook::singles_of(ac);
      own[kCoefficients - 1] = Codebook::singles_of(book.dc_of(block % blocks));
    }
  }

  const Symbols& look_up(std::size_t at, std::uint64_t bits) const {
    return book_.look_up(after_[at], bits);
  }
  Symbols search(std::size_t at, std::uint64_t bits) const {
    return book_[after_[at] / Codebook::singles_of(1)].search(bits);
  }

 private:
  std::array<std::uint16_t, kHeldBlocks * kCoefficients> after_;
  const Codebook& book_;
};

/// Decodes one row, a stretch of MCUs at a time.
struct RowCursor {
  /// Coefficients in zigzag order, block after block. Those that are yet to be decoded are zero.
  alignas(32) std::array<std::int16_t, kHeldBlocks * kCoefficients> held{};
  std::size_t position = 0;
  /// The places in `held` of the last coefficient decoded, and of the stretch's last.
  std::size_t at = kBeforeStretch, last = kBeforeStretch;
  /// The stretch's first MCU, and how many it has.
  int x = 0, y = 0, mcus = 0;
  std::array<int, 3> dc{};

  std::span<std::int16_t> stretch() { return {&held[kCoefficients], last - kBeforeStretch}; }
  std::span<std::int16_t> excess() { return {&held[last + 1], kBlocksPerPeek * kCoefficients}; }
};

/// No register is left for the position. So the lowest bit of each peek is set, and how far that
/// has moved tells how many bits were taken.
struct RowLane {
  RowCursor* cursor;
  std::size_t at = cursor->at;
  std::uint64_t bits = 1;

  [[gnu::always_inline]] bool peek(const BitStream& stream) {
    const std::size_t position = cursor->position + taken();
    if (at >= cursor->last || position > stream.size()) [[unlikely]]
      return false;
    bits = stream.peek(cursor->position = position) | 1;
    return true;
  }
  [[gnu::always_inline]] bool step(const Lookups& lookups) {
    return take(lookups.look_up(at, bits));
  }
  [[gnu::always_inline]] bool take(const Symbols& symbols) {
    const std::size_t length = symbols.length;
    if (length == 0) [[unlikely]]
      return false;
    const std::int16_t first = symbols.first, last = symbols.last(bits);
    const std::size_t next = (at + symbols.advance) | symbols.ending;
    bits <<= length;
    cursor->held[at + 1] = first;
    // The end-of-block symbol stores a zero in the last coefficient, which is zero anyway.
    cursor->held[at = next] = last;
    return true;
  }
  [[gnu::always_inline]] void save() const {
    cursor->position += taken();
    cursor->at = at;
  }
  [[gnu::always_inline]] std::size_t taken() const {
    return static_cast<unsigned>(__builtin_ctzll(bits));
  }
};

/// The cursors lie in one array, so that one register finds them all.
template <std::size_t... kIndices>
[[gnu::noinline]] FEEDLINE_WITH_BMI RowCursor* decode_quickly(const Lookups& lookups,
                                                              const BitStream& stream,
                                                              RowCursor* cursors) {
  return interleave(lookups, stream, RowLane{&cursors[kIndices]}...);
}

class RowReader {
 public:
  RowReader(const Frame& frame, const Codebook& book, const BitStream& stream,
            std::span<const std::uint64_t> index, Planes& planes)
      : frame_(frame),
        lookups_(book, frame.blocks()),
        stream_(stream),
        index_(index),
        planes_(planes) {}

  bool read() {
    std::array<RowCursor, kAtOnce> cursors;
    std::size_t busy = 0;
    while (busy < kAtOnce && begin_next_row(cursors[busy])) ++busy;
    while (busy > 0) {
      RowCursor& cursor = busy == 3   ? *decode_quickly<0, 1, 2>(lookups_, stream_, cursors.data())
                          : busy == 2 ? *decode_quickly<0, 1>(lookups_, stream_, cursors.data())
                                      : *decode_quickly<0>(lookups_, stream_, cursors.data());
      // What follows a stretch may be no code at all, so only a stop within it can be an error.
      if (cursor.at < cursor.last) {
        if (!take_long_code(cursor)) return false;
        continue;
      }
      if (!finish_stretch(cursor)) return false;
      if (cursor.x < wanted_.x + wanted_.width) {
        if (!go_on(cursor)) return false;
      } else if (!begin_next_row(cursor)) {
        cursor = cursors[--busy];
      }
    }
    return true;
  }

 private:
  bool begin_next_row(RowCursor& cursor) {
    if (next_row_ == wanted_.y + wanted_.height) return false;
    cursor.x = 0;
    cursor.y = next_row_++;
    jump(cursor, RowStart::unpack(index_[cursor.y]));
    return true;
  }

  void jump(RowCursor& cursor, const RowStart& start) const {
    std::ranges::fill(cursor.excess(), 0);
    cursor.position = start.position;
    cursor.dc = start.dc;
    cursor.at = kBeforeStretch;
    plan_stretch(cursor);
  }

  int mcus_before(const RowCursor& cursor) const { return cursor.y * width_ + cursor.x; }

  /// A stretch is wanted whole or not at all, and has no restart marker inside.
  void plan_stretch(RowCursor& cursor) const {
    const int stop = cursor.x < wanted_.x ? wanted_.x : wanted_.x + wanted_.width;
    cursor.mcus = std::min(longest_stretch_, stop - cursor.x);
    if (const int interval = frame_.restart_interval; interval > 0) {
      cursor.mcus = std::min(cursor.mcus, interval - mcus_before(cursor) % interval);
    }
    cursor.last = kBeforeStretch + cursor.mcus * frame_.blocks() * kCoefficients;
  }

  bool finish_stretch(RowCursor& cursor) {
    const std::span blocks = cursor.stretch();
    std::size_t at = 0;
    const auto add = [&](int& dc) {
      blocks[at] = static_cast<std::int16_t>(dc += blocks[at]);
      at += kCoefficients;
    };
    const int luma = frame_.luma_blocks();
    auto [y, cb, cr] = cursor.dc;
    while (at < blocks.size()) {
      for (int i = 0; i < luma; ++i) add(y);
      if (frame_.channels == 1) continue;
      add(cb);
      add(cr);
    }
    cursor.dc = {y, cb, cr};
    const int x = std::exchange(cursor.x, cursor.x + cursor.mcus) - wanted_.x;
    if (x >= 0) return planes_.draw(blocks, x, cursor.y - wanted_.y);
    std::ranges::fill(blocks, 0);
    return true;
  }

  bool go_on(RowCursor& cursor) const {
    if (const int interval = frame_.restart_interval;
        interval > 0 && mcus_before(cursor) % interval == 0) {
      const std::size_t marker = mcus_before(cursor) / interval - 1;
      if (marker >= stream_.restarts().size()) return false;
      jump(cursor, {stream_.restarts()[marker]});
      return true;
    }
    std::array<std::int16_t, kBlocksPerPeek * kCoefficients> excess;  // NOLINT(*-member-init)
    std::copy_n(cursor.excess().data(), excess.size(), excess.data());
    std::ranges::fill(cursor.excess(), 0);
    std::ranges::copy(excess, cursor.stretch().data());
    cursor.at -= cursor.stretch().size();
    plan_stretch(cursor);
    return true;
  }

  bool take_long_code(RowCursor& cursor) const {
    RowLane lane{&cursor};
    if (!lane.peek(stream_) || !lane.take(lookups_.search(lane.at, lane.bits))) return false;
    lane.save();
    return true;
  }

  const Frame& frame_;
  Lookups lookups_;
  const BitStream& stream_;
  std::span<const std::uint64_t> index_;
  Planes& planes_;
  Rect wanted_ = planes_.mcus();
  int width_ = frame_.mcus().width;
  int longest_stretch_ = kStretchBlocks / frame_.blocks();
  int next_row_ = wanted_.y;
};

}  // namespace

bool read_rows(const Frame& frame, const Codebook& book, const BitStream& stream,
               std::span<const std::uint64_t> index, Planes& planes) {
  return RowReader(frame, book, stream, index, planes).read();
}

}  // namespace feedline::image::jpeg
