#pragma once

#include <fmt/core.h>

#include <utility>

#include "feedline/error.h"

namespace feedline {

/// Throws an Error with a formatted message.
template <ErrorKind kKind = ErrorKind::kRuntime, typename... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...), kKind);
}

}  // namespace feedline
