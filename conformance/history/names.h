#pragma once

#include <cstddef>
#include <string_view>

namespace feedline::conformance {

/// An enumeration with a `names` function beside it, which spells its enumerators in their order.
template <typename E>
concept Named = requires(E value) {
  names(value);
};

constexpr std::string_view name_of(Named auto value) {
  return names(value)[static_cast<std::size_t>(value)];
}

}  // namespace feedline::conformance
