#include "scan/thumbnail.h"

#include <algorithm>
#include <cstdlib>

#include "image/plan.h"

namespace feedline::scan {
namespace {

/// Keeps the filter within the picture. Beyond it the outermost pixels would be repeated, and those
/// depend on the size at which the picture was saved.
image::Resampling inside(int from, int to) {
  const double cell = static_cast<double>(from) / (to + 1);
  return {.start = cell / 2, .length = cell * to, .size = to};
}

}  // namespace

std::vector<std::uint8_t> shrunk(const image::View& pixels, image::Extent extent) {
  const int channels = pixels.channels < 3 ? 1 : 3;
  image::Plan plan(pixels.with_channels(0, channels));
  plan.resize(inside(pixels.extent.width, extent.width),
              inside(pixels.extent.height, extent.height), DType::kUInt8);
  std::vector<std::uint8_t> rgb(extent.area() * 3);
  image::copy(
      plan.flatten().with_channels(0, 3, channels == 1 ? 0 : 1),
      image::View::interleaved(reinterpret_cast<std::byte*>(rgb.data()), DType::kUInt8, extent, 3));
  return rgb;
}

std::vector<std::uint8_t> grey_levels(std::span<const std::uint8_t> rgb) {
  std::vector<std::uint8_t> levels(rgb.size() / 3);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    levels[i] = (299 * rgb[3 * i] + 587 * rgb[3 * i + 1] + 114 * rgb[3 * i + 2] + 500) / 1000;
  }
  return levels;
}

Difference::Difference(std::span<const std::uint8_t> one, std::span<const std::uint8_t> other,
                       int width) {
  std::int64_t detail = 0, unshared = 0;
  const auto add_step = [&](int from, int to) {
    const std::int64_t ours = one[to] - one[from], theirs = other[to] - other[from];
    detail += ours * ours + theirs * theirs;
    unshared += (ours - theirs) * (ours - theirs);
  };
  for (int row = 0; row < std::ssize(one); row += width) {
    for (int i = row; i < row + width; ++i) {
      largest = std::max(largest, std::abs(one[i] - other[i]));
      if (i > row) add_step(i - 1, i);
      if (row > 0) add_step(i - width, i);
    }
  }
  if (detail > 0) unshared_detail = static_cast<double>(unshared) / static_cast<double>(detail);
}

Thumbnail::Thumbnail(const image::View& pixels, image::Orientation turn) : orientation(turn) {
  std::ranges::copy(grey_levels(shrunk(pixels, {kSide, kSide})), upright.begin());
}

Thumbnail::Levels Thumbnail::as_stored() const {
  Levels stored{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const int column = orientation.flip_x ? kSide - 1 - x : x;
      const int row = orientation.flip_y ? kSide - 1 - y : y;
      stored[orientation.transpose ? column * kSide + row : row * kSide + column] =
          upright[y * kSide + x];
    }
  }
  return stored;
}

}  // namespace feedline::scan
