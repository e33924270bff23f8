#include "image/planes/warp.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "image/memory/scratch.h"
#include "image/planes/loops.h"

namespace feedline::image {
namespace {

/// The cubic filter reads this far past a point that is inside the source.
constexpr int kMargin = 2;

/// The pixels of a row for which `is_inside` holds. They lie together, as the source is convex.
template <typename Test>
std::pair<int, int> run_inside(int width, const Test& is_inside) {
  int begin = 0, end = width;
  while (begin < end && !is_inside(begin)) ++begin;
  while (begin < end && !is_inside(end - 1)) --end;
  return {begin, end};
}

/// In 16.16 fixed point, which decides the pixel that Pillow takes at a tie.
void warp_nearest(const View& source, const Affine& map, const View& target) {
  const auto fixed = [](double value) -> std::int64_t { return std::floor(value * 65536 + 0.5); };
  const std::int64_t x_step = fixed(map.xx), y_step = fixed(map.yx);
  const Extent limit = source.extent;
  for (int row = 0; row < target.extent.height; ++row) {
    const std::int64_t x = fixed(map.x + map.xx / 2 + map.xy / 2) + row * fixed(map.xy);
    const std::int64_t y = fixed(map.y + map.yx / 2 + map.yy / 2) + row * fixed(map.yy);
    const auto x_at = [=](int i) { return (x + i * x_step) >> 16; };
    const auto y_at = [=](int i) { return (y + i * y_step) >> 16; };
    const auto [begin, end] = run_inside(target.extent.width, [&](int i) {
      return x_at(i) >= 0 && x_at(i) < limit.width && y_at(i) >= 0 && y_at(i) < limit.height;
    });
    for (int c = 0; c < target.channels; ++c) {
      const auto* from = source.at<std::uint8_t>(0, 0, c);
      auto* to = target.at<std::uint8_t>(0, row, c);
      for (int i = begin; i < end; ++i) to[i] = from[y_at(i) * limit.width + x_at(i)];
    }
  }
}

void warp_smoothly(const View& source, const Affine& map, Interpolation filter,
                   const View& target) {
  const Extent limit = source.extent;
  Scratch scratch;
  const View padded =
      scratch.planes({limit.width + 2 * kMargin, limit.height + 2 * kMargin}, source.channels);
  copy_with_border(source, -kMargin, -kMargin, Border::kEdge, {}, padded);

  const auto sample =
      filter == Interpolation::kCubic ? loops::sample_cubically : loops::sample_linearly;
  std::vector<std::ptrdiff_t> corners(target.extent.width);
  std::vector<float> across(corners.size()), down(corners.size());
  for (int row = 0; row < target.extent.height; ++row) {
    const auto x_at = [&](int i) { return map.xx * (i + 0.5) + map.xy * (row + 0.5) + map.x; };
    const auto y_at = [&](int i) { return map.yx * (i + 0.5) + map.yy * (row + 0.5) + map.y; };
    const auto [begin, end] = run_inside(target.extent.width, [&](int i) {
      return x_at(i) >= 0 && x_at(i) < limit.width && y_at(i) >= 0 && y_at(i) < limit.height;
    });
    for (int i = begin; i < end; ++i) {
      // From the centre of the first pixel read, in the padded image, so never negative.
      const double x = x_at(i) + 0.5, y = y_at(i) + 0.5;
      const int left = static_cast<int>(x), top = static_cast<int>(y);
      corners[i - begin] = top * padded.row_stride + left;
      across[i - begin] = static_cast<float>(x - left);
      down[i - begin] = static_cast<float>(y - top);
    }
    const loops::Points points{corners.data(), across.data(), down.data(),
                               static_cast<std::size_t>(end - begin)};
    for (int c = 0; c < target.channels; ++c) {
      sample(padded.at<std::uint8_t>(0, 0, c), padded.row_stride, points,
             target.at<std::uint8_t>(begin, row, c));
    }
  }
}

}  // namespace

void warp(const View& source, const Affine& map, Interpolation filter, const Fill& fill,
          const View& target) {
  for (int c = 0; c < target.channels; ++c) std::ranges::fill(plane_of(target, c), fill[c]);
  if (filter == Interpolation::kNearest) return warp_nearest(source, map, target);
  warp_smoothly(source, map, filter, target);
}

}  // namespace feedline::image
