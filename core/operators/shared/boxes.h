#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "feedline/tensor.h"
#include "operators/shared/arguments.h"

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

inline float share_inside(const Box& box, const Box& window) {
  return box.area() > 0 ? shared_area(box, window) / box.area() : 0;
}

/// Returns the box clipped to the window, in fractions of the window's size.
inline Box relative_to(const Box& box, const Box& window) {
  const auto x = [&](float at) {
    return std::clamp((at - window.left) / window.width(), 0.F, 1.F);
  };
  const auto y = [&](float at) {
    return std::clamp((at - window.top) / window.height(), 0.F, 1.F);
  };
  return {x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

/// The order and meaning of a box's four numbers.
class BoxLayout {
 public:
  static ArgumentList arguments();
  explicit BoxLayout(const Arguments& arguments);

  Box read(const float* row) const {
    const float x = row[at_[0]], y = row[at_[1]];
    return {x, y, row[at_[2]] + (sizes_ ? x : 0), row[at_[3]] + (sizes_ ? y : 0)};
  }

  void write(const Box& box, float* row) const {
    row[at_[0]] = box.left;
    row[at_[1]] = box.top;
    row[at_[2]] = sizes_ ? box.width() : box.right;
    row[at_[3]] = sizes_ ? box.height() : box.bottom;
  }

 private:
  std::array<std::size_t, 4> at_{};
  bool sizes_;
};

/// Returns four numbers per box. Throws Error unless they are float32, finite, and [n, 4] or flat.
std::span<const float> box_coordinates(const Tensor& boxes);

/// Throws Error unless the tensor holds one int32 for each of `count` boxes.
std::span<const std::int32_t> box_labels(const Tensor& labels, std::size_t count);

}  // namespace feedline
