// By hand, because no kept library reads run lengths and all the headers that are about.

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <utility>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Bmp final : public Codec {
 public:
  explicit Bmp(Bytes file) : file_(file) {}

  Header read_header() override {
    const std::uint32_t size = number(kInfoAt, 4);
    const bool is_oldest = size == 12;
    // A shorter header lacks the later fields, which are then 0.
    const auto field = [&](std::size_t at, int bytes) {
      return at + bytes <= size ? number(kInfoAt + at, bytes) : 0;
    };
    const auto height = static_cast<std::int32_t>(is_oldest ? field(6, 2) : field(8, 4));
    extent_ = {static_cast<int>(field(4, is_oldest ? 2 : 4)), std::abs(std::max(height, -INT_MAX))};
    is_top_down_ = height < 0;
    bits_ = static_cast<int>(field(is_oldest ? 10 : 14, 2));
    coding_ = field(16, 4);
    const std::size_t pixels_at = number(10, 4);
    if (pixels_at > file_.size()) throw CutOff("BMP", file_);
    raster_ = file_.subspan(pixels_at);

    const bool has_masks =
        (coding_ == kMasks || coding_ == kMasksWithAlpha) && (bits_ == 16 || bits_ == 32);
    const bool is_plain =
        coding_ == kPlain && std::ranges::count(std::array{1, 2, 4, 8, 16, 24, 32}, bits_) > 0;
    if (pixels_at < kInfoAt + size || !(is_plain || has_masks || has_runs())) {
      fail_to_decode("BMP", "it is damaged, or compressed in another way than by run lengths");
    }
    if (bits_ <= 8) {
      read_palette(kInfoAt + size, pixels_at, is_oldest ? 3 : 4);
      return {extent_, channels_ = values() == Values::kStored ? 1 : 3};
    }
    masks_ = {0xFF0000, 0xFF00, 0xFF, bits_ == 32 ? 0xFF000000 : 0};
    if (bits_ == 16) masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    for (std::size_t c = 0; has_masks && c < masks_.size(); ++c) {
      masks_[c] =
          c < 3 || size >= 56 || coding_ == kMasksWithAlpha ? number(kInfoAt + 40 + 4 * c, 4) : 0;
    }
    return {extent_, channels_ = masks_[3] != 0 ? 4 : 3};
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    const std::size_t row_bits = static_cast<std::size_t>(extent_.width) * bits_,
                      stride = (row_bits + 31) / 32 * 4;
    if (!has_runs() && (extent_.height - 1) * stride + (row_bits + 7) / 8 > raster_.size())
      throw CutOff("BMP", file_);
    const View whole = pixels_.image(extent_, channels_);
    if (has_runs()) read_runs(whole);
    for (int y = 0; !has_runs() && y < extent_.height; ++y)
      read_row(&raster_[y * stride], whole.at<std::uint8_t>(0, y));
    // Many programs leave the fourth byte at 0, and mean no alpha by it.
    if (channels_ == 4 && coding_ == kPlain && !has_alpha_) fill(whole.with_channels(3, 1), 255);
    return whole.flipped(false, !is_top_down_).cropped(region);
  }

 private:
  static constexpr std::size_t kInfoAt = 14;
  static constexpr std::uint32_t kPlain = 0, kRunsOf8 = 1, kRunsOf4 = 2, kMasks = 3,
                                 kMasksWithAlpha = 6;

  bool has_runs() const {
    return (coding_ == kRunsOf8 && bits_ == 8) || (coding_ == kRunsOf4 && bits_ == 4);
  }

  std::uint32_t number(std::size_t at, int bytes) const {
    if (at + bytes > file_.size()) throw CutOff("BMP", file_);
    return little_endian(&file_[at], bytes);
  }

  static std::uint32_t little_endian(const std::uint8_t* first, int bytes) {
    std::uint32_t value = 0;
    while (bytes-- > 0) value = value << 8 | first[bytes];
    return value;
  }

  void read_palette(std::size_t at, std::size_t end, std::size_t step) {
    if (at + step > end) fail_to_decode("BMP", "it has no palette");
    for (std::size_t i = 0; i < palette_.size(); ++i, at += step) {
      if (at + step <= end) palette_[i] = {file_[at + 2], file_[at + 1], file_[at]};
      if (values() == Values::kStored) palette_[i][0] = i;
    }
  }

  /// Of the pixels packed from `bytes` on.
  std::uint8_t index_at(const std::uint8_t* bytes, std::size_t pixel) const {
    const std::size_t bit = pixel * bits_;
    return bytes[bit / 8] >> (8 - bits_ - bit % 8) & ((1 << bits_) - 1);
  }

  void read_row(const std::uint8_t* from, std::uint8_t* to) {
    for (std::size_t x = 0; std::cmp_less(x, extent_.width); ++x) {
      if (bits_ <= 8) {
        to = std::copy_n(palette_[index_at(from, x)].begin(), channels_, to);
      } else if (bits_ == 24) {
        to = std::reverse_copy(from + 3 * x, from + 3 * x + 3, to);
      } else {
        const std::uint32_t pixel = little_endian(from + x * bits_ / 8, bits_ / 8);
        has_alpha_ |= (pixel & masks_[3]) != 0;
        for (int c = 0; c < channels_; ++c)
          *to++ = masks_[c] == 0 ? 0 : std::uint64_t{pixel & masks_[c]} * 255 / masks_[c];
      }
    }
  }

  void read_runs(const View& whole) const {
    // What the runs pass over has the first colour.
    for (int c = 0; c < channels_; ++c) fill(whole.with_channels(c, 1), palette_[0][c]);
    Bytes rest = raster_;
    const auto take = [&](std::size_t count) {
      if (count > rest.size()) throw CutOff("BMP", file_);
      return std::exchange(rest, rest.subspan(count)).data();
    };
    std::int64_t x = 0, y = 0;
    const auto put = [&](std::uint8_t index) {
      if (x++ >= extent_.width) return;
      std::copy_n(palette_[index].begin(), channels_,
                  whole.at<std::uint8_t>(static_cast<int>(x - 1), static_cast<int>(y)));
    };
    while (y < extent_.height - (x >= extent_.width)) {
      constexpr int kEndOfRow = 0, kEndOfImage = 1, kJump = 2;
      const std::uint8_t* pair = take(2);
      if (pair[0] > 0) {
        for (int i = 0; i < pair[0]; ++i) put(index_at(pair + 1, i % (8 / bits_)));
      } else if (pair[1] == kEndOfRow) {
        x = 0;
        ++y;
      } else if (pair[1] == kEndOfImage) {
        return;
      } else if (pair[1] == kJump) {
        x += *take(1);
        y += *take(1);
      } else {
        const std::uint8_t* literals = take((std::size_t{pair[1]} * bits_ + 15) / 16 * 2);
        for (int i = 0; i < pair[1]; ++i) put(index_at(literals, i));
      }
    }
  }

  Bytes file_, raster_;
  Extent extent_;
  int bits_ = 0, channels_ = 0;
  std::uint32_t coding_ = kPlain;
  bool is_top_down_ = false, has_alpha_ = false;
  std::array<std::array<std::uint8_t, 3>, 256> palette_{};
  std::array<std::uint32_t, 4> masks_{};
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_bmp(Bytes file) { return std::make_unique<Bmp>(file); }

}  // namespace feedline::image
