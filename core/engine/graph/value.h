#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "feedline/graph.h"
#include "feedline/schema.h"

namespace feedline {

/// The elements of a number, a list of numbers or a tensor; nothing for any other value.
std::optional<std::vector<double>> numbers_in(const Value& value);
std::vector<double> numbers_in(const Tensor& tensor);

/// `value` as the alternative that `type` stands for. Throws Error, naming the argument, if that
/// would change its meaning.
Value convert(Value value, ArgumentType type, std::string_view name);

}  // namespace feedline
