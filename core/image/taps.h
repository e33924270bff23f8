#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "feedline/types.h"

namespace feedline::image {

/// How one axis is resized. Pixel i covers [i, i + 1).
struct Resampling {
  /// The stretch of the input that the result shows. The filter reads around it, and repeats the
  /// input's edge where it runs out.
  double start = 0;
  double length = 0;
  /// Pixels in the result.
  int size = 0;
  Interpolation filter = Interpolation::kLinear;
  /// Whether the filter widens when shrinking, so that every input pixel counts.
  bool antialias = true;
};

struct Interval {
  int first = 0;
  int size = 0;
};

/// All that happens along one axis, in the order of the fields.
struct Axis {
  /// The source pixels that are the input.
  Interval window;
  /// Whether they are taken from last to first.
  bool mirrored = false;
  std::optional<Resampling> resampling;
  /// The part of the result that is kept.
  Interval kept;
  bool reversed = false;
};

/// An Axis worked out: each output is a weighted sum of `count` neighbouring source pixels.
struct Taps {
  explicit Taps(const Axis& axis);
  /// A convolution with a kernel of odd length, which reflects the input about its outer pixels.
  Taps(std::span<const float> kernel, int inputs);

  int outputs() const { return static_cast<int>(first.size()); }
  /// They add up to one.
  std::span<const float> weights_of(std::size_t output) const {
    return std::span(weights).subspan(output * count, count);
  }

  /// The source pixels that any output reads.
  Interval needed;
  int count = 1;
  /// By output, counted from the start of `needed`, or from its end if the axis is mirrored.
  std::vector<int> first;
  std::vector<float> weights;
};

}  // namespace feedline::image
