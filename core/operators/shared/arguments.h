#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/graph/operator.h"

namespace feedline {

using ArgumentList = std::vector<ArgumentSchema>;

/// For a schema made of lists that several operators share.
ArgumentList joined(std::initializer_list<ArgumentList> lists);

/// The position of a string argument among `choices`. Throws Error, listing them, if it is none.
std::size_t choice(const Arguments& arguments, std::string_view name,
                   std::initializer_list<std::string_view> choices);

/// The `dtype` argument, for operators whose default depends on something else.
std::optional<DType> given_dtype(const Arguments& arguments);

/// The type of a filter's result. Throws Error if `asked` is neither the input's nor float32.
DType own_type_or_float(std::optional<DType> asked, DType input);

struct HeightAndWidth {
  double height;
  double width;
};
/// Throws Error unless there are two values, or one for a square.
HeightAndWidth height_and_width(std::string_view name, const std::vector<double>& values);

/// The value for a channel, from a list of one for each or of one for all; otherwise throws Error.
double for_channel(std::string_view name, const std::vector<double>& values, int channel,
                   int channels);

}  // namespace feedline
