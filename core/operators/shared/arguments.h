#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/graph/operator.h"

namespace feedline {

using ArgumentList = std::vector<ArgumentSchema>;

/// Concatenates argument lists, so that a schema can include those that several operators share.
ArgumentList joined(std::initializer_list<ArgumentList> lists);

/// Returns the index of a string argument in `choices`. Throws Error if it is not among them.
std::size_t choice(const Arguments& arguments, std::string_view name,
                   std::initializer_list<std::string_view> choices);

/// Declares the `dtype` argument. Without `default_dtype`, the result has the input's type.
ArgumentSchema dtype_argument(std::optional<DType> default_dtype, const char* alias = "");
/// Returns the `dtype` argument only if the user gave it.
std::optional<DType> given_dtype(const Arguments& arguments);

/// The type of a filter's result. Throws Error if `asked` is neither the input's nor float32.
DType own_type_or_float(std::optional<DType> asked, DType input);

struct HeightAndWidth {
  double height;
  double width;
};
/// Throws Error unless there are two values, or one for a square.
HeightAndWidth height_and_width(std::string_view name, const std::vector<double>& values);

struct Sides {
  double depth, height, width;
};
/// Like height_and_width(), with a depth before them if there is one. If not, it is `no_depth`.
Sides spatial_sides(std::string_view name, const std::vector<double>& values, bool has_depth,
                    double no_depth = 0);

/// Returns a channel's value. Throws Error unless `values` has one per channel, or one for all.
double for_channel(std::string_view name, const std::vector<double>& values, int channel,
                   int channels);

}  // namespace feedline
