#pragma once

#include <cstdint>

#include "history/workload.h"

namespace feedline::conformance {

/// Whether the ranks are dealt one sequence a step at a time, rather than a shard each.
bool has_one_sequence(const Workload& workload);

/// An epoch's samples under the workload's weights, or its mixture, before any are dealt.
Ids weighted_sequence(const Workload& workload, std::int64_t epoch);
Ids mixed_sequence(const Workload& workload, std::int64_t epoch);

}  // namespace feedline::conformance
