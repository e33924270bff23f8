#pragma once

#include <span>

#include "checker/check.h"
#include "checker/runs.h"

namespace feedline::conformance {

/// Compares an audit's further runs with its unbroken one. A trial that restores a state must go on
/// from it. Any other must repeat the unbroken run if it has its seed, and must differ if it has
/// another. Throws Malformed.
void judge_trials(const JobRun& unbroken, std::span<const JobRun> trials, Findings& findings);

}  // namespace feedline::conformance
