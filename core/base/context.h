#pragma once

#include <fmt/core.h>

#include <exception>
#include <string_view>

#include "feedline/error.h"

namespace feedline {

/// `error` as an Error whose message starts with `context`. An Error keeps its kind.
inline Error with_context(const std::exception& error, std::string_view context) {
  const auto* own = dynamic_cast<const Error*>(&error);
  return Error(fmt::format("{}: {}", context, error.what()),
               own != nullptr ? own->kind() : ErrorKind::kRuntime);
}

}  // namespace feedline
