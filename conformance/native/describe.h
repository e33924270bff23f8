#pragma once

#include <variant>
#include <vector>

#include "feedline/iterator.h"
#include "feedline/pipeline.h"
#include "history/history.h"

namespace feedline::conformance {

/// One step, as a pipeline or an iterator gives it.
using Given = std::variant<Outputs, Step>;

/// Summarises the step's memory as it is now, copying it from the GPU if need be.
std::vector<Batch> describe(const Workload& workload, const Given& given);

}  // namespace feedline::conformance
