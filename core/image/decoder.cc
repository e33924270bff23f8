#include "image/decoder.h"

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "base/saturate.h"

namespace feedline::image {
namespace {

struct Format {
  std::string_view signature;
  std::unique_ptr<Codec> (*open)(Bytes);
};
constexpr std::array kFormats{
    Format{"\xFF\xD8\xFF", open_jpeg},
    Format{"\x89PNG\r\n\x1A\n", open_png},
};

std::unique_ptr<Codec> open(Bytes file) {
  if (file.empty()) fail("cannot decode the image: it is empty; replace or remove the file");
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  for (const Format& format : kFormats) {
    if (text.starts_with(format.signature)) return format.open(file);
  }
  fail(
      "cannot decode the image: it starts with {:?}, not as a JPEG or PNG does; convert or remove "
      "the file",
      text.substr(0, 12));
}

/// One output channel from red, green and blue.
struct Mix {
  float red, green, blue, offset;
};
constexpr std::array kLuma{Mix{0.299F, 0.587F, 0.114F, 0}};
/// ITU-R BT.601 with studio range, which is what DALI means by YCbCr.
constexpr std::array kYCbCr{
    Mix{0.256788F, 0.504129F, 0.097906F, 16},
    Mix{-0.148223F, -0.290993F, 0.439216F, 128},
    Mix{0.439216F, -0.367788F, -0.071427F, 128},
};

View mix_channels(const View& rgb, std::span<const Mix> mixes, Scratch& scratch) {
  const View mixed = scratch.image(rgb.extent, static_cast<int>(mixes.size()));
  for (int y = 0; y < rgb.extent.height; ++y) {
    auto* out = mixed.at<std::uint8_t>(0, y);
    for (int x = 0; x < rgb.extent.width; ++x) {
      const auto in = [&](int channel) { return *rgb.at<std::uint8_t>(x, y, channel); };
      for (const Mix& mix : mixes) {
        const float level = mix.red * in(0) + mix.green * in(1) + mix.blue * in(2) + mix.offset;
        *out++ = saturate<std::uint8_t>(level);
      }
    }
  }
  return mixed;
}

}  // namespace

Decoder::Decoder(Bytes file, const DecodeOptions& options)
    : codec_(open(file)), color_(options.color) {
  const Codec::Header header = codec_->read_header();
  extent_ = header.extent;
  if (extent_.area() > options.max_pixels) {
    fail("the image is {}x{}, over the limit of {} pixels; raise `max_pixels` to decode it",
         extent_.width, extent_.height, options.max_pixels);
  }
  if (options.adjust_orientation) orientation_ = read_orientation(header.exif);
  if (orientation_.transpose) std::swap(extent_.width, extent_.height);
  channels_ = color_ == ColorSpace::kAnyData ? header.channels
              : color_ == ColorSpace::kGray  ? 1
                                             : 3;
}

View Decoder::read(const Rect& region) {
  const auto [transpose, flip_x, flip_y] = orientation_;
  Rect stored = region;
  if (flip_x) stored.x = extent_.width - region.x - region.width;
  if (flip_y) stored.y = extent_.height - region.y - region.height;
  if (transpose) stored = {stored.y, stored.x, stored.height, stored.width};
  const View view = in_color_space(codec_->read(stored, color_ == ColorSpace::kGray));
  return (transpose ? view.transposed() : view).flipped(flip_x, flip_y);
}

View Decoder::in_color_space(const View& stored) {
  const bool grey = stored.channels < 3;
  const View rgb = stored.with_channels(0, 3, grey ? 0 : 1);
  switch (color_) {
    case ColorSpace::kRgb:
      return rgb;
    case ColorSpace::kBgr:
      return rgb.with_channels(2, 3, -1);
    case ColorSpace::kGray:
      return grey ? stored.with_channels(0, 1) : mix_channels(rgb, kLuma, converted_);
    case ColorSpace::kYCbCr:
      return mix_channels(rgb, kYCbCr, converted_);
    case ColorSpace::kAnyData:
      break;
  }
  return stored;
}

}  // namespace feedline::image
