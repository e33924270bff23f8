#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/file_sets.h"
#include "runner/process.h"
#include "soak/plan.h"

namespace feedline::conformance::soak {

struct Result {
  /// Empty if the run is clean.
  std::vector<std::string> failures;
  /// From the signal that killed a worker to the job's error.
  std::optional<Seconds> latency;
  /// False if the fault came before the first checkpoint, so that the job started afresh.
  bool restored = false;
  std::string history;
};

/// Runs the job unbroken, then with its fault and a resume from its last checkpoint, and has the
/// checker judge both. `resume_late` plants a fault: each restored loader loses a step.
Result run_trial(const Plan& plan, const std::vector<std::string>& testee_command, FileSets& files,
                 bool resume_late);

}  // namespace feedline::conformance::soak
