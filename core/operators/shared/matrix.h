#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "engine/graph/operator.h"

namespace feedline {

/// An affine map of points with up to six coordinates: a row for each, whose last number is added.
class Matrix {
 public:
  static constexpr std::size_t kMostAxes = 6;

  /// The identity. Throws Error for more axes than that, or none.
  explicit Matrix(std::size_t axes);
  /// Row by row. Throws Error unless there are n rows of n + 1 numbers.
  static Matrix of(std::span<const double> numbers);

  std::size_t axes() const { return axes_; }
  double& at(std::size_t row, std::size_t column) { return rows_[row][column]; }
  double at(std::size_t row, std::size_t column) const { return rows_[row][column]; }
  double& shift(std::size_t row) { return rows_[row][axes_]; }

  /// The map that applies this one and then `next`. Throws Error if their axes differ.
  Matrix then(const Matrix& next) const;
  /// Throws BadSample if there is none.
  Matrix inverse() const;
  /// Makes it output 0, as float32.
  void give(Sample& sample) const;

 private:
  std::size_t axes_;
  std::array<std::array<double, kMostAxes + 1>, kMostAxes> rows_{};
};

}  // namespace feedline
