#include "operators/shared/matrix.h"

#include <cmath>
#include <utility>

#include "base/fail.h"

namespace feedline {

Matrix::Matrix(std::size_t axes) : axes_(axes) {
  if (axes < 1 || axes > kMostAxes) {
    fail<ErrorKind::kValue>("a transform must have from 1 to {} axes, got {}", kMostAxes, axes);
  }
  for (std::size_t i = 0; i < axes; ++i) at(i, i) = 1;
}

Matrix Matrix::of(std::span<const double> numbers) {
  const auto axes = static_cast<std::size_t>(std::sqrt(numbers.size()));
  if (axes * (axes + 1) != numbers.size()) {
    fail<ErrorKind::kValue>(
        "a transform's matrix must be such as 2 x 3 or 3 x 4, but has {} numbers", numbers.size());
  }
  Matrix matrix(axes);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    matrix.at(i / (axes + 1), i % (axes + 1)) = numbers[i];
  return matrix;
}

Matrix Matrix::then(const Matrix& next) const {
  if (next.axes_ != axes_) {
    fail<ErrorKind::kValue>("transforms of {} and of {} axes cannot be combined", axes_,
                            next.axes_);
  }
  Matrix both(axes_);
  for (std::size_t i = 0; i < axes_; ++i) {
    for (std::size_t j = 0; j <= axes_; ++j) {
      both.at(i, j) = j == axes_ ? next.at(i, j) : 0;
      for (std::size_t k = 0; k < axes_; ++k) both.at(i, j) += next.at(i, k) * at(k, j);
    }
  }
  return both;
}

// Gauss and Jordan's elimination. The shifts are one more column of the identity's side.
Matrix Matrix::inverse() const {
  Matrix left = *this, right(axes_);
  for (std::size_t i = 0; i < axes_; ++i) right.shift(i) = -at(i, axes_);
  for (std::size_t column = 0; column < axes_; ++column) {
    for (std::size_t i = column + 1; i < axes_; ++i) {
      if (std::abs(left.at(i, column)) <= std::abs(left.at(column, column))) continue;
      std::swap(left.rows_[i], left.rows_[column]);
      std::swap(right.rows_[i], right.rows_[column]);
    }
    const double pivot = left.at(column, column);
    if (pivot == 0) fail_sample<ErrorKind::kValue>("the matrix has no inverse");
    for (std::size_t i = 0; i < axes_; ++i) {
      const double factor = left.at(i, column) / pivot;
      for (std::size_t j = 0; i != column && j <= axes_; ++j) {
        left.at(i, j) -= factor * left.at(column, j);
        right.at(i, j) -= factor * right.at(column, j);
      }
    }
  }
  for (std::size_t i = 0; i < axes_; ++i) {
    for (double& number : right.rows_[i]) number /= left.at(i, i);
  }
  return right;
}

void Matrix::give(Sample& sample) const {
  const auto rows = static_cast<std::int64_t>(axes_);
  const auto numbers = sample.allocate(0, DType::kFloat32, {rows, rows + 1}, "**").values<float>();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = static_cast<float>(at(i / (axes_ + 1), i % (axes_ + 1)));
  }
}

}  // namespace feedline
