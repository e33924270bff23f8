#pragma once

#include <string>

#include "history/history.h"

namespace feedline::conformance {

/// Loads one step, in a worker or not. The task's request has its epoch and step, and its reply has
/// the planned batches. Returns those filled in, or the source's error.
Reply load(const Workload& workload, const Event& task);

Reply failure(std::string type, std::string message);

}  // namespace feedline::conformance
