#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/operator.h"
#include "operators/shared/arguments.h"

// Rectangular parts of tensors of any rank and type.
namespace feedline {

/// The range [first, end) along each axis. It may reach beyond its tensor.
struct Region {
  std::vector<std::int64_t> first, end;

  static Region whole(const Shape& shape);
  Shape shape() const;
  Region clipped_to(const Shape& shape) const;
  /// Returns this region in coordinates relative to the corner of `outer`.
  Region within(const Region& outer) const;

  bool operator==(const Region&) const = default;
};

/// The axes that a region's coordinates refer to: the arguments `axes` and `axis_names`.
class RegionAxes {
 public:
  static ArgumentList arguments(std::string_view default_names);

  explicit RegionAxes(const Arguments& arguments);
  /// All axes, unless `indices` is present.
  explicit RegionAxes(Parameter indices) : indices_(std::move(indices)) {}

  std::vector<std::size_t> in(std::size_t rank, std::string_view layout,
                              const Sample& sample) const;

 private:
  Parameter indices_;
  std::string names_;
  bool names_given_ = false;
};

/// Converts a coordinate to an integer. Throws Error if it is large enough to risk overflow.
std::int64_t checked_coordinate(double whole_number);

/// Converts to the type of `to`. Requires regions of one shape, each inside its tensor.
void copy_region(const Tensor& from, const Region& source, const Tensor& to, const Region& target);

/// `values` has one value, or one for each index of axis C. `name` is its argument, for errors.
void fill_region(const Tensor& tensor, const Region& region, std::string_view name,
                 const std::vector<double>& values);

}  // namespace feedline
