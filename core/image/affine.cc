#include "image/affine.h"

#include <cmath>
#include <numbers>

namespace feedline::image {

Affine Affine::rotation(double degrees, Extent source, Extent target) {
  const double angle = (degrees - 360 * std::floor(degrees / 360)) * (std::numbers::pi / 180);
  // Rounded, so that a quarter turn moves whole pixels.
  const double cos = std::round(std::cos(angle) * 1e15) / 1e15;
  const double sin = std::round(std::sin(angle) * 1e15) / 1e15;
  const double x = target.width / 2.0, y = target.height / 2.0;
  return {cos, -sin, sin * y - cos * x + source.width / 2.0,
          sin, cos,  -sin * x - cos * y + source.height / 2.0};
}

}  // namespace feedline::image
