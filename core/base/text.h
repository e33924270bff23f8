#pragma once

#include <charconv>
#include <concepts>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace feedline {

/// Returns an environment variable's value, or an empty string if it is not set.
inline std::string_view setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

/// Returns nullopt unless the whole text is a decimal number that fits in T.
template <std::integral T>
std::optional<T> parse_integer(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace feedline
