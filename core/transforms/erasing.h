#pragma once

#include <array>
#include <cstdint>

#include "transforms/step.h"

namespace feedline::transforms {

/// Overwrites random rectangles of a finished image, in its final values.
class Erasing {
 public:
  explicit Erasing(const Json& step);
  void operator()(const image::View& target, Random& random) const;

 private:
  enum class Paint : std::uint8_t { kValues, kNoiseByChannel, kNoiseByPixel };
  void paint(const image::View& patch, Random& random) const;

  double chance_;
  /// The rectangles share the area. The ratio is of height to width.
  int fewest_, most_;
  Range area_, ratio_;
  Paint paint_;
  /// One for each channel.
  std::array<double, 3> values_;
};

}  // namespace feedline::transforms
