#pragma once

#include <functional>

#include "history/history.h"

namespace feedline::conformance {

/// The testee's end of the protocol: says hello, then answers each request until the runner hangs
/// up. Throws std::runtime_error if no runner started this process.
void serve(const Hello& hello, const std::function<Reply(const Request&)>& answer);

}  // namespace feedline::conformance
