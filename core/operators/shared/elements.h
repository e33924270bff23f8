#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph/operator.h"

// Helpers for operators on arrays of any rank and type.
namespace feedline {

using Extents = std::vector<std::int64_t>;

inline Extents extents_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// Counts a negative axis from the end. Throws Error if there is no such axis.
std::size_t axis_index(std::int64_t axis, std::size_t rank);
/// Throws Error if the layout has no such letter.
std::size_t axis_named(char name, const std::string& layout);

/// The `axes` or `axis_names` argument.
class AxisList {
 public:
  static std::vector<ArgumentSchema> arguments(const char* doc);

  explicit AxisList(const Arguments& arguments);
  bool given() const { return given_; }
  /// Returns the indices of the axes, or of all the tensor's axes if none was given.
  std::vector<std::size_t> of(const Tensor& tensor) const;
  /// Likewise, but an empty list means none.
  std::vector<std::size_t> listed_in(const Tensor& tensor) const;

 private:
  bool given_;
  Extents axes_;
  std::string names_;
};

/// The shape and the layout that are left.
std::pair<Shape, std::string> without_axes(const Tensor& tensor,
                                           const std::vector<std::size_t>& axes);
/// Throws Error for a negative extent.
Shape shape_of(const std::vector<double>& extents);
/// Throws Error unless it is empty or has a letter for each axis.
std::string checked_layout(std::string layout, const Shape& shape);

/// Gives each element the nearest value of the target's type. Requires equal numbers of elements.
void convert_into(const Tensor& source, const Tensor& target);
/// Sets every element to as_filler() of the value.
void fill(const Tensor& tensor, double value);
/// Sets each element to the nearest value of the tensor's type.
void assign(const Tensor& tensor, std::span<const float> values);
std::vector<float> floats_of(const Tensor& tensor);

/// Returns the shape that both broadcast to, as in NumPy. Throws Error if there is none.
Shape broadcast(const Shape& a, const Shape& b);

/// Throws BadSample unless `part` broadcasts to `whole`.
void require_broadcast(const Shape& part, const Shape& whole);

/// Walks `whole` in row-major order, yielding the matching index in `part` under broadcasting.
class BroadcastIndex {
 public:
  BroadcastIndex(const Shape& part, const Shape& whole);

  std::size_t next() {
    const std::size_t current = index_;
    for (std::size_t axis = whole_.rank(); axis-- > 0;) {
      index_ += strides_[axis];
      if (++counters_[axis] < whole_[axis]) break;
      index_ -= strides_[axis] * static_cast<std::size_t>(counters_[axis]);
      counters_[axis] = 0;
    }
    return current;
  }

 private:
  Shape whole_;
  std::array<std::size_t, Shape::kMaxRank> strides_{};
  std::array<std::int64_t, Shape::kMaxRank> counters_{};
  std::size_t index_ = 0;
};

}  // namespace feedline
