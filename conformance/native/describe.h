#pragma once

#include <variant>
#include <vector>

#include "feedline/iterator.h"
#include "feedline/pipeline.h"
#include "history/history.h"

namespace feedline::conformance {

/// One step, as a pipeline or an iterator gives it.
using Given = std::variant<Outputs, Step>;

/// Reads the step's memory as it is now, on the GPU if it is there.
std::vector<Batch> describe(const Workload& workload, const Given& given);

}  // namespace feedline::conformance
