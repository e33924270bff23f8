#pragma once

#include <span>
#include <vector>

#include "checker/check.h"
#include "checker/runs.h"

// A real job that starts again continues its files, so each holds several runs.
namespace feedline::conformance {

/// Puts together the runs that make the job's present model, from the outlines of each rank's file.
/// It leaves out those before one that starts afresh, and says so in `findings`.
std::vector<JobRun> latest_runs(std::vector<std::vector<Outline>> files, Findings& findings);

/// Judges the seam before each run but the first. What the other checks have put in `findings` is
/// dropped if a faulty seam explains it. Throws Malformed.
void judge_restarts(std::span<const JobRun> runs, Findings& findings);

}  // namespace feedline::conformance
