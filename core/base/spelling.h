#pragma once

#include <span>
#include <string>
#include <string_view>

namespace feedline {

/// "; did you mean `x`?" if one of `known` is close to `name`, and nothing otherwise.
std::string suggestion(std::string_view name, std::span<const std::string_view> known);

}  // namespace feedline
