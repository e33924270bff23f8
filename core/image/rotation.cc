#include "image/rotation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/saturate.h"
#include "image/plan.h"

namespace feedline::image {
namespace {

/// Requires views of type T, and a source with packed rows. The views are passed by value so that
/// the compiler knows that no store changes them.
template <typename T>
void rotate_as(const View source, const Rotation rotation, const View target) {
  const int width = source.extent.width, height = source.extent.height;
  const std::vector<T> surround(source.channels, saturate<T>(rotation.surround.value_or(0)));
  const auto pixel = [&](int x, int y) -> const T* {
    if (0 <= x && x < width && 0 <= y && y < height) return source.at<T>(x, y);
    if (rotation.surround) return surround.data();
    return source.at<T>(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1));
  };
  const double cos = std::cos(rotation.radians), sin = std::sin(rotation.radians);
  const double to_corner = rotation.nearest ? 0 : 0.5;
  for (int y = 0; y < target.extent.height; ++y) {
    const double dy = y + 0.5 - target.extent.height / 2.0;
    for (int x = 0; x < target.extent.width; ++x) {
      const double dx = x + 0.5 - target.extent.width / 2.0;
      const double u = cos * dx - sin * dy + (width / 2.0 - to_corner);
      const double v = sin * dx + cos * dy + (height / 2.0 - to_corner);
      const int left = static_cast<int>(std::floor(u)), top = static_cast<int>(std::floor(v));
      const T* a = pixel(left, top);
      if (rotation.nearest) {
        for (int c = 0; c < target.channels; ++c) *target.at<T>(x, y, c) = a[c];
        continue;
      }
      const T *b = pixel(left + 1, top), *d = pixel(left, top + 1), *e = pixel(left + 1, top + 1);
      const auto across = static_cast<float>(u - left), down = static_cast<float>(v - top);
      for (int c = 0; c < target.channels; ++c) {
        const float upper = a[c] + (b[c] - a[c]) * across, lower = d[c] + (e[c] - d[c]) * across;
        *target.at<T>(x, y, c) = saturate<T>(upper + (lower - upper) * down);
      }
    }
  }
}

}  // namespace

void rotate(const View& source, const Rotation& rotation, const View& target) {
  Scratch before, after;
  if (source.dtype == DType::kUInt8 && target.dtype == DType::kUInt8) {
    const View packed = source.has_packed_rows() ? source : before.copy_of(source);
    return rotate_as<std::uint8_t>(packed, rotation, target);
  }
  const View floats = before.image(source.extent, source.channels, DType::kFloat32);
  const View rotated = after.image(target.extent, target.channels, DType::kFloat32);
  Plan(source).render(floats);
  rotate_as<float>(floats, rotation, rotated);
  Plan(rotated).render(target);
}

}  // namespace feedline::image
