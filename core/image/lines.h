#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "image/memory/view.h"
#include "image/simd.h"
#include "image/taps.h"

// How the 8-bit resamplers lay an image out as the lines of bytes that their kernels filter.
namespace feedline::image {

/// The rows that are filtered together.
inline constexpr int kBand = simd::kTileBytes;

/// One row of a view spans `length` bytes, starting `lead` bytes before its first element.
struct RowBytes {
  explicit RowBytes(const View& view) {
    const std::ptrdiff_t last_channel = (view.channels - 1) * view.channel_stride;
    const std::ptrdiff_t last_pixel = (view.extent.width - 1) * view.pixel_stride;
    lead = std::max<std::ptrdiff_t>(-last_channel, 0) + std::max<std::ptrdiff_t>(-last_pixel, 0);
    length = std::abs(last_pixel) + std::abs(last_channel) + 1;
  }
  std::ptrdiff_t lead, length;
};

/// Mirrored rows, BGR, the RGB of RGBA and grey viewed as RGB all qualify, and so need no copy.
inline bool is_readable_in_place(const View& view) {
  return std::abs(view.pixel_stride) <= view.channels + 1 && std::abs(view.channel_stride) <= 1 &&
         RowBytes(view).length >= simd::kTileBytes;
}

struct Arrangement {
  /// Bytes between the source lines of neighbouring pixels, and of a pixel's channels.
  std::ptrdiff_t pixel_step = 0;
  std::ptrdiff_t channel_step = 0;
  int channels = 1;
  /// Whether the lines are listed channel by channel, or pixel by pixel.
  bool planar = false;
};

/// The lines of one pass: one for each output and channel.
template <typename Weight>
class Lines {
 public:
  /// `weights` are the taps', in fixed point. The last line is repeated up to a multiple of
  /// `multiple`.
  Lines(const Taps& taps, std::vector<Weight> weights, const Arrangement& arrangement,
        std::size_t multiple)
      : weights_(std::move(weights)) {
    const auto [pixel_step, channel_step, channels, planar] = arrangement;
    const std::size_t outputs = taps.outputs();
    const std::size_t count = outputs * channels;
    lines_.resize(round_up(count, multiple));
    for (std::size_t i = 0; i < outputs; ++i) {
      for (int c = 0; c < channels; ++c) {
        lines_[planar ? c * outputs + i : i * channels + c] = {
            taps.first[i] * pixel_step + c * channel_step, &weights_[i * taps.count]};
      }
    }
    std::fill(lines_.begin() + count, lines_.end(), lines_[count - 1]);
  }

  std::span<const simd::LineOf<Weight>> all() const { return lines_; }

 private:
  std::vector<Weight> weights_;
  std::vector<simd::LineOf<Weight>> lines_;
};

}  // namespace feedline::image
