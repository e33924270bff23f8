#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/dispatch.h"

namespace feedline {

/// Converts to the nearest value of type To. For an integer type, halves round away from zero and
/// NaN becomes zero. For bool, anything but zero is true.
template <typename To, typename From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_same_v<From, Half>) {
    return saturate<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<To> || std::is_same_v<To, bool> ||
                       std::is_same_v<From, bool>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (std::isnan(value)) return 0;
    // std::round is a library call on baseline x86-64.
    const auto whole = static_cast<To>(value);
    const From rest = value - static_cast<From>(whole);
    return static_cast<To>(whole + (rest >= From{0.5}) - (rest <= From{-0.5}));
  } else {
    if (std::in_range<To>(value)) return static_cast<To>(value);
    return value > 0 ? Limits::max() : Limits::min();
  }
}

/// As saturate(), but below zero an unsigned type wraps, so that -1 is its largest value.
template <typename To>
To as_filler(double value) {
  if constexpr (std::is_unsigned_v<To>) {
    if (value < 0) return static_cast<To>(saturate<std::int64_t>(value));
  }
  return saturate<To>(value);
}

}  // namespace feedline
