#include "image/color_space.h"

#include <array>
#include <cstdint>
#include <span>

#include "base/saturate.h"

namespace feedline::image {
namespace {

/// One output channel from three input channels.
struct Mix {
  float first, second, third, offset;
};
constexpr std::array kRgbToGrey{Mix{0.299F, 0.587F, 0.114F, 0}};
// ITU-R BT.601 with studio range, which is what DALI means by YCbCr.
constexpr std::array kRgbToYCbCr{
    Mix{0.256788F, 0.504129F, 0.097906F, 16},
    Mix{-0.148223F, -0.290993F, 0.439216F, 128},
    Mix{0.439216F, -0.367788F, -0.071427F, 128},
};
constexpr Mix from_ycbcr(float blue, float red) {
  constexpr float kLuma = 255.0F / 219;
  return {kLuma, blue, red, -16 * kLuma - 128 * (blue + red)};
}
constexpr std::array kYCbCrToGrey{from_ycbcr(0, 0)};
constexpr std::array kYCbCrToRgb{from_ycbcr(0, 1.596027F), from_ycbcr(-0.391762F, -0.812968F),
                                 from_ycbcr(2.017232F, 0)};

template <typename T>
View mix_as(const View& pixels, std::span<const Mix> mixes, Scratch& scratch) {
  const View mixed = scratch.image(pixels.extent, static_cast<int>(mixes.size()), pixels.dtype);
  for (int y = 0; y < pixels.extent.height; ++y) {
    auto* out = mixed.at<T>(0, y);
    for (int x = 0; x < pixels.extent.width; ++x) {
      const auto in = [&](int channel) { return *pixels.at<T>(x, y, channel); };
      for (const Mix& mix : mixes) {
        const float level = mix.first * in(0) + mix.second * in(1) + mix.third * in(2) + mix.offset;
        *out++ = saturate<T>(level);
      }
    }
  }
  return mixed;
}

View mix_channels(const View& pixels, std::span<const Mix> mixes, Scratch& scratch) {
  return (pixels.dtype == DType::kUInt8 ? mix_as<std::uint8_t> : mix_as<float>)(pixels, mixes,
                                                                                scratch);
}

}  // namespace

View convert(const View& pixels, ColorSpace from, ColorSpace to, Scratch& scratch) {
  if (from == to) return pixels;
  View rgb = pixels;
  if (from == ColorSpace::kBgr) rgb = pixels.with_channels(2, 3, -1);
  if (from == ColorSpace::kGray) rgb = pixels.with_channels(0, 3, 0);
  if (from == ColorSpace::kYCbCr) {
    if (to == ColorSpace::kGray) return mix_channels(pixels, kYCbCrToGrey, scratch);
    rgb = mix_channels(pixels, kYCbCrToRgb, scratch);
  }
  if (to == ColorSpace::kGray) return mix_channels(rgb, kRgbToGrey, scratch);
  if (to == ColorSpace::kYCbCr) return mix_channels(rgb, kRgbToYCbCr, scratch);
  return to == ColorSpace::kBgr ? rgb.with_channels(2, 3, -1) : rgb;
}

}  // namespace feedline::image
