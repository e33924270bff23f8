#pragma once

#include <cstdint>
#include <vector>

#include "history/history.h"

namespace feedline::conformance {

/// Batches by step and then by shard. They have their ids and masks, but are not yet loaded.
using Plan = std::vector<std::vector<Batch>>;

/// `after_break` says whether the previous epoch was abandoned before its stop. An elastic loader
/// leaves out the rows that all ranks had `consumed` before it was restored.
Plan plan_epoch(const Workload& workload, std::int64_t epoch, bool after_break,
                std::int64_t consumed = 0);

/// Returns the length that the loader reports for the epoch.
std::int64_t length_of(const Workload& workload, std::int64_t epoch, bool after_break);

}  // namespace feedline::conformance
