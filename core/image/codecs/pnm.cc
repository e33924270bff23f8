// This does not use libnetpbm, because part of that is under the GPL and could not go in a wheel.

#include <climits>
#include <cstdint>
#include <limits>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

/// P1, P2 and P3 hold bits, grey and RGB as text, and P4, P5 and P6 the same as bytes.
class Pnm final : public Codec {
 public:
  explicit Pnm(Bytes file) : file_(file) {}

  Header read_header() override {
    const int kind = file_[1] - '0';
    is_text_ = kind <= 3;
    is_bits_ = kind % 3 == 1;
    channels_ = kind % 3 == 0 ? 3 : 1;
    extent_.width = next_number();
    extent_.height = next_number();
    if (extent_.area() == 0) fail_to_decode("PNM", "it has no pixels");
    maximum_ = is_bits_ ? 1 : next_number();
    if (maximum_ < 1 || maximum_ > UINT16_MAX) {
      fail_to_decode("PNM", "its maximum is not from 1 to 65535");
    }
    return {extent_, channels_};
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    const Bytes raster = file_.subspan(position_);
    const int most_per_byte = is_bits_ && !is_text_ ? CHAR_BIT : 1;
    if (extent_.area() > std::ssize(raster) * most_per_byte / channels_) throw CutOff("PNM", file_);

    if (values() != Values::kBytes && maximum_ > 255) {
      return read_levels<std::uint16_t>(DType::kUInt16).cropped(region);
    }
    if (is_text_ || maximum_ != 255)
      return read_levels<std::uint8_t>(DType::kUInt8).cropped(region);
    // The usual kind, binary with a maximum of 255, needs no conversion.
    auto* data = reinterpret_cast<std::byte*>(const_cast<std::uint8_t*>(raster.data()));
    return pixels_.copy_of(
        View::interleaved(data, DType::kUInt8, extent_, channels_).cropped(region));
  }

 private:
  template <typename T>
  View read_levels(DType dtype) {
    const View whole = pixels_.image(extent_, channels_, dtype);
    const std::uint32_t white =
        values() == Values::kStored ? maximum_ : std::numeric_limits<T>::max();
    for (int y = 0; y < extent_.height; ++y) {
      auto* row = whole.at<T>(0, y);
      for (std::int64_t i = 0; i < std::int64_t{extent_.width} * channels_; ++i) {
        const int level = is_bits_ ? 1 - next_bit(i) : next_level();  // A set bit is black.
        if (level > maximum_) fail_to_decode("PNM", "it has a value above its maximum");
        row[i] = static_cast<T>((level * white + maximum_ / 2) / maximum_);
      }
    }
    return whole;
  }

  int next_level() {
    if (is_text_) return next_number();
    const int first = next_byte();
    return maximum_ > 255 ? first * 256 + next_byte() : first;
  }

  int next_bit(std::int64_t column) {
    if (is_text_) {
      const int bit = next_digit();
      if (bit > 1) fail_to_decode("PNM", "it has a bit that is neither 0 nor 1");
      return bit;
    }
    if (column % CHAR_BIT == 0) next_byte();  // Each row starts a new byte.
    return (file_[position_ - 1] >> (CHAR_BIT - 1 - column % CHAR_BIT)) & 1;
  }

  /// Also consumes the character after the number, which proves that it was not truncated.
  int next_number() {
    std::int64_t number = next_digit();
    for (int next = next_character(); is_digit(next); next = next_character()) {
      number = number * 10 + (next - '0');
      if (number > INT_MAX) fail_to_decode("PNM", "it has a number that is too large");
    }
    return static_cast<int>(number);
  }

  int next_digit() {
    int next = next_character();
    while (next == ' ' || (next >= '\t' && next <= '\r')) next = next_character();
    if (!is_digit(next)) fail_to_decode("PNM", "it has something else where a number belongs");
    return next - '0';
  }

  /// A comment reads as the end of its line.
  int next_character() {
    int next = next_byte();
    if (next != '#') return next;
    while (next != '\n' && next != '\r') next = next_byte();
    return next;
  }

  int next_byte() {
    if (position_ == file_.size()) throw CutOff("PNM", file_);
    return file_[position_++];
  }

  static bool is_digit(int character) { return character >= '0' && character <= '9'; }

  Bytes file_;
  std::size_t position_ = 2;  // After the signature.
  Extent extent_;
  int channels_ = 0, maximum_ = 0;
  bool is_text_ = false, is_bits_ = false;
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_pnm(Bytes file) { return std::make_unique<Pnm>(file); }

}  // namespace feedline::image
