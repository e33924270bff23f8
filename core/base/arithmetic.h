#pragma once

#include <cstdint>

namespace feedline {

/// Rounds up. Requires a > -b and b > 0.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace feedline
