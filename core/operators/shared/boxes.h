#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "feedline/tensor.h"

namespace feedline {

struct Box {
  float left, top, right, bottom;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float area() const { return width() * height(); }
};

inline float shared_area(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  return (width > 0 ? width : 0) * (height > 0 ? height : 0);
}

/// Intersection over union. Its rounding decides ties between anchors, so keep the order of sums.
inline float iou(const Box& a, const Box& b) {
  const float shared = shared_area(a, b);
  return shared / std::max(a.area() + b.area() - shared, std::numeric_limits<float>::min());
}

/// Four for each box. Throws Error unless the tensor is float32, finite, and [n, 4] or flat.
std::span<const float> box_coordinates(const Tensor& boxes);

/// Throws Error unless the tensor holds one int32 for each of `count` boxes.
std::span<const std::int32_t> box_labels(const Tensor& labels, std::size_t count);

}  // namespace feedline
