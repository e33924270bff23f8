#include "operators/shared/boxes.h"

#include <fmt/format.h>

#include <cmath>

#include "base/fail.h"

namespace feedline {

std::span<const float> box_coordinates(const Tensor& boxes) {
  const Shape& shape = boxes.shape();
  if (boxes.dtype() != DType::kFloat32) fail("boxes must be float32; cast them first");
  if (shape.elements() % 4 != 0 ||
      (shape.rank() > 1 && shape.elements() > 0 && shape[shape.rank() - 1] != 4)) {
    fail("boxes must have the shape [n, 4], got [{}]", fmt::join(shape, ", "));
  }
  const auto coordinates = boxes.values<const float>();
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    if (!std::isfinite(coordinates[i])) fail("box {} holds {}", i / 4, coordinates[i]);
  }
  return coordinates;
}

std::span<const std::int32_t> box_labels(const Tensor& labels, std::size_t count) {
  if (labels.dtype() != DType::kInt32) fail("labels must be int32; cast them first");
  if (labels.shape().elements() != count) {
    fail("there are {} boxes but {} labels", count, labels.shape().elements());
  }
  return labels.values<const std::int32_t>();
}

}  // namespace feedline
