#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline {

/// Rounds up. Requires a > -b and b > 0.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

constexpr std::size_t round_up(std::size_t bytes, std::size_t step) {
  return (bytes + step - 1) / step * step;
}

}  // namespace feedline
