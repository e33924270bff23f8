#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace feedline {

/// Returns a / b, rounded up. Requires a > -b and b > 0.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Rounds `value` up to a multiple of `step`. Requires value >= 0 and step > 0.
template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> step) {
  return (value + step - 1) / step * step;
}

}  // namespace feedline
