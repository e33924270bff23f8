#pragma once

#include "checker/ledger.h"

namespace feedline::conformance {

/// Whether the job gathered one result for each sample of the epoch, and so dropped any filler.
bool gathered_each_once(const Job& job, const Epoch& epoch);

}  // namespace feedline::conformance
