#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "history/history.h"
#include "scenarios/grid.h"
#include "scenarios/script.h"

namespace feedline::conformance {

/// Which of a case's forking loaders still fork when all deliver on the GPU. The others spawn, as
/// building one initialises CUDA.
enum class GpuForks : std::uint8_t {
  kFirst,
  kAll,   ///< The script itself orders forks and builds.
  kNone,  ///< The script measures later loaders against the first, so all must start alike.
};

struct Scenario {
  /// "family/name".
  std::string name;
  /// What a pass shows, in one line.
  std::string summary;
  /// What the axes start from.
  Workload workload;
  std::vector<Axis> axes;
  /// Leaves out the points of the grid that make no sense. Null keeps all.
  bool (*where)(const Workload&) = nullptr;
  /// Beside payloads, errors and workers, which every scenario is held to.
  std::vector<Promise> promises;
  void (*script)(Session&, const Workload&) = nullptr;
  /// Whether each case needs a new process that finds the stand-in CUDA driver.
  bool uses_cuda = false;
  GpuForks gpu_forks = GpuForks::kFirst;
};

/// One point of a scenario's grid.
struct Case {
  const Scenario* scenario = nullptr;
  /// Such as "cycle-modes/quiet/source=iterable,B=4,Q=2".
  std::string name;
  Workload workload;
};

/// Every scenario, family by family. They live as long as the program.
const std::vector<Scenario>& scenarios();

/// The whole grid if `full`, and otherwise a subset with every pair of choices.
std::vector<Case> cases_of(const Scenario& scenario, bool full);

struct Selection {
  /// None selects everything. A glob that matches a family or a scenario selects as `full` says;
  /// any other picks the cases it matches from the whole grids.
  std::vector<std::string> globs;
  bool full = false;
};

/// In the order of scenarios(). Throws std::invalid_argument for a glob that matches nothing.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace feedline::conformance
