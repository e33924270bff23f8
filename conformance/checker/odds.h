#pragma once

#include <cmath>
#include <cstdint>

namespace feedline::conformance {

/// A loader is accused only of what a fair one would do less than once in this many tries.
inline constexpr double kOdds = 4e8;

/// Takes time in proportion to `n`. std::lgamma would not, but it is not thread-safe.
inline double log_factorial(std::int64_t n) {
  double sum = 0;
  for (std::int64_t factor = 2; factor <= n; ++factor) sum += std::log(factor);
  return sum;
}

}  // namespace feedline::conformance
