#pragma once

#include "feedline/source.h"
#include "history/workload.h"

namespace feedline::conformance {

/// C++ callbacks that give a workload's data: an output for each field, then one for any echo or
/// the source's draws.
/// The recipe is the workload's JSON.
Source make_source(const Workload& workload);

}  // namespace feedline::conformance
