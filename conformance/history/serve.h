#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "history/history.h"

namespace feedline::conformance {

/// The testee's end of the protocol: says hello, then answers each request until the runner hangs
/// up. Throws std::runtime_error if no runner started this process. White space separates the
/// features.
void serve(std::string_view name, std::string_view version, const std::string& features,
           const std::function<Reply(const Request&)>& answer);

}  // namespace feedline::conformance
