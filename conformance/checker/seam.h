#pragma once

#include "checker/check.h"
#include "checker/checkpoint.h"

// A restored run goes on from where its checkpoint was saved: it gives what that epoch still
// lacked, and then whole epochs. What the saving run did after the save is rightly done again.
namespace feedline::conformance {

/// `unbroken` is an audit's unbroken run, and null for a real job. Throws Malformed.
Findings judge_seam(const Checkpoint& checkpoint, const JobRun& next, const JobRun* unbroken);

}  // namespace feedline::conformance
