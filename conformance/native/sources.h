#pragma once

#include "feedline/source.h"
#include "history/workload.h"

namespace feedline::conformance {

/// Makes C++ callbacks that produce a workload's fields, followed by any echoed position or draws.
/// A spawned worker rebuilds them from the workload's JSON.
Source make_source(const Workload& workload);

}  // namespace feedline::conformance
