#pragma once

#include "history/workload.h"

namespace feedline::conformance {

/// Gathers as evaluation scripts do: deals the samples out, padded to equal shares, then
/// interleaves the shares and cuts the padding off.
Ids gather_ids(const Workload& workload);

}  // namespace feedline::conformance
