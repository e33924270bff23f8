#pragma once

#include <fmt/core.h>

#include <utility>

#include "base/printable.h"
#include "feedline/error.h"

namespace feedline {

/// An error whose cause lies in one sample's own data, so that other samples may be good. Only
/// these are ever skipped: an error is the pipeline's unless it is thrown as one.
class BadSample : public Error {
 public:
  using Error::Error;
};

/// Throws an Error with a formatted message, which is one line of plain text whatever it quotes.
template <ErrorKind kKind = ErrorKind::kRuntime, typename... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(printable(fmt::format(format, std::forward<Args>(args)...)), kKind);
}

/// The same for a BadSample.
template <ErrorKind kKind = ErrorKind::kRuntime, typename... Args>
[[noreturn, gnu::cold]] void fail_sample(fmt::format_string<Args...> format, Args&&... args) {
  throw BadSample(printable(fmt::format(format, std::forward<Args>(args)...)), kKind);
}

}  // namespace feedline
