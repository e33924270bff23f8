#pragma once

#include "base/fail.h"

namespace feedline::gpu {

/// An error of the GPU or its memory. Loading the sample in another way would only hide it.
class Failure : public Error {
 public:
  using Error::Error;
};

/// Like fail(), but throws a Failure.
template <typename... Args>
[[noreturn, gnu::cold]] void fail_device(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(printable(fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace feedline::gpu
