#pragma once

#include <iosfwd>
#include <vector>

#include "history/anomaly.h"

namespace feedline::conformance {

/// Returns the first anomaly of each kind, in the order they appear. It reads the history once, a
/// line at a time, and uses nothing else. Throws Malformed, naming the line, if that is invalid.
std::vector<Anomaly> judge(std::istream& history);

}  // namespace feedline::conformance
