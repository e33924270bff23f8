#pragma once

#include <iosfwd>
#include <vector>

#include "history/anomaly.h"

namespace feedline::conformance {

/// The first anomaly of each kind, in the order they show. Depends on the history alone, and reads
/// it once, a line at a time. Throws Malformed, naming the line, if it is cut off or makes no
/// sense.
std::vector<Anomaly> judge(std::istream& history);

}  // namespace feedline::conformance
