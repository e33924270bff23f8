#pragma once

#include <algorithm>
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

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Removes and returns the first line, which may end in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace feedline
