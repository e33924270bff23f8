#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "operators/shared/regions.h"

namespace feedline {

/// Cuts a region out of a tensor, under the argument `out_of_bounds_policy`.
class Cutting {
 public:
  enum class Policy : std::uint8_t { kError, kPad, kTrim };

  /// `fill` is the name of the argument that says what padding holds.
  static ArgumentList arguments(const char* fill = "fill_values");

  explicit Cutting(const Arguments& arguments, const char* fill = "fill_values");

  Policy policy() const { return policy_; }
  const std::vector<double>& fill_values() const { return fill_values_; }

  /// What the policy makes of a region. Throws BadSample if it forbids it.
  Region admit(const Region& region, const Shape& shape) const;
  /// Makes an admitted region output 0.
  void cut(const Tensor& input, const Region& region, DType dtype, Sample& sample) const;

 private:
  Policy policy_;
  const char* fill_name_;
  std::vector<double> fill_values_;
};

/// Throws BadSample, with `advice`, unless the region is inside the shape.
void check_inside(const Region& region, const Shape& shape, std::string_view advice);

}  // namespace feedline
