#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "feedline/types.h"

namespace feedline::image {

/// A row-major matrix that multiplies pixels as column vectors.
using ColorMatrix = std::array<std::array<float, 3>, 3>;

/// A pixel becomes `mix * pixel * scale + offset`, rounded and clamped to `dtype`.
struct ColorStep {
  /// Requires three channels.
  std::optional<ColorMatrix> mix;
  float scale = 1;
  float offset = 0;
  DType dtype = DType::kUInt8;
};

/// The largest value of an integer type, and otherwise 1.
double white_of(DType dtype);

/// Returns the matrix that rotates the hue of RGB pixels and scales their saturation, in YIQ space.
ColorMatrix chroma_matrix(double degrees, double saturation);

/// A planar buffer of floats, in which one row of pixels goes through its colour steps.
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
