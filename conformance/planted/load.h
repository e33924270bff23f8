#pragma once

#include <string>

#include "history/history.h"

namespace feedline::conformance {

/// Loads one step, in a worker or in the caller. `task.request` has the epoch and step, and
/// `task.reply` the planned batches. Returns those batches filled in, or the source's error.
Reply load(const Workload& workload, const Event& task);

Reply failure(std::string type, std::string message);

}  // namespace feedline::conformance
