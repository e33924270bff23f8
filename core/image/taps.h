#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "feedline/types.h"

namespace feedline::image {

/// Whose arithmetic a resize follows.
enum class Convention : std::uint8_t {
  /// Repeats the input's edge pixels where the filter runs past them.
  kDali,
  /// Cuts the filter off there, and gives Pillow's very bytes. It resizes whole inputs only.
  kPillow,
  /// Likewise, with the coarser weights that PyTorch uses for uint8 tensors.
  kTorch,
};

/// How one axis is resized. Pixel i covers [i, i + 1).
struct Resampling {
  /// The span of the input that the result shows. The filter also reads around it.
  double start = 0;
  double length = 0;
  /// Pixels in the result.
  int size = 0;
  Interpolation filter = Interpolation::kLinear;
  /// Whether the filter widens when shrinking, so that every input pixel counts.
  bool antialias = true;
  Convention convention = Convention::kDali;
  /// Under the exact conventions: whether this axis is filtered before the other.
  bool goes_first = false;
};

struct Interval {
  int first = 0;
  int size = 0;
};

/// The steps along one axis, applied in the order of the fields: crop, flip, resize, crop, flip.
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

/// The filter weights for an Axis. Each output is a weighted sum of `count` adjacent source pixels.
struct Taps {
  explicit Taps(const Axis& axis);
  /// A convolution with a kernel of odd length, which reflects the input about its outer pixels.
  Taps(std::span<const float> kernel, int inputs);

  int outputs() const { return static_cast<int>(first.size()); }
  /// An output's weights add up to one.
  std::span<const float> weights_of(std::size_t output) const {
    return std::span(weights).subspan(output * count, count);
  }

  /// The source pixels that any output reads.
  Interval needed;
  int count = 1;
  /// Each output's first source pixel, counted from the start of `needed` (its end, if mirrored).
  std::vector<int> first;
  std::vector<float> weights;
  /// Whether the weights are multiples of 1 / kExactUnit, which resample_exactly() takes.
  bool is_exact = false;
  bool goes_first = false;
  static constexpr int kExactUnit = 1 << 22;

 private:
  void repeat_edges(const Axis& axis, const Resampling& resampling);
  void cut_at_edges(const Axis& axis, const Resampling& resampling);
};

/// The weights of a Gaussian of this standard deviation. They add up to one.
std::vector<float> gaussian_kernel(double sigma, int radius);

}  // namespace feedline::image
