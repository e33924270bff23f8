#pragma once

#include <cstdint>
#include <vector>

#include "history/history.h"

namespace feedline::conformance {

/// By step, then by shard: batches that have their ids and masks, and are yet to be loaded.
using Plan = std::vector<std::vector<Batch>>;

/// `after_break` says whether the epoch before was left without a stop.
Plan plan_epoch(const Workload& workload, std::int64_t epoch, bool after_break);

/// What the loader gives as the epoch's length.
std::int64_t length_of(const Workload& workload, std::int64_t epoch, bool after_break);

}  // namespace feedline::conformance
