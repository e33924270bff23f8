#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "feedline/types.h"

namespace feedline::image {

/// Row by row, for pixels as column vectors.
using ColorMatrix = std::array<std::array<float, 3>, 3>;

/// A pixel becomes `mix * pixel * scale + offset`, rounded and clamped to `dtype`.
struct ColorStep {
  /// Requires three channels.
  std::optional<ColorMatrix> mix;
  float scale = 1;
  float offset = 0;
  DType dtype = DType::kUInt8;
};

/// Turns the chroma of RGB pixels by an angle and scales it, in the YIQ space.
ColorMatrix chroma_matrix(double degrees, double saturation);

/// Room for one row of pixels, channel by channel, while its colours change.
class ColorRow {
 public:
  ColorRow(int width, int channels);

  std::span<float> channel(int c) { return {&values_[c * stride_], width_}; }
  void apply(std::span<const ColorStep> steps);

 private:
  std::size_t width_, stride_;
  std::vector<float> values_;
};

}  // namespace feedline::image
