#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "history/history.h"
#include "scenarios/grid.h"
#include "scenarios/script.h"

namespace feedline::conformance {

/// Which of a case's forking loaders still fork when it is run on the GPU. The others must spawn,
/// because building a GPU loader initialises CUDA.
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
  /// The base workload, which the axes modify.
  Workload workload;
  std::vector<Axis> axes;
  /// Keeps only the grid points for which it returns true. Null keeps them all.
  bool (*where)(const Workload&) = nullptr;
  /// Checked in addition to payloads, errors and workers, which every scenario checks.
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

/// Defined at namespace scope beside a family's scenarios, to register them.
struct Family {
  using Make = std::vector<Scenario> (*)();
  explicit Family(Make make);
};

/// Every scenario, sorted by family. They live as long as the program.
const std::vector<Scenario>& scenarios();

/// Returns the whole grid if `full`, and otherwise a subset that covers every pair of choices.
std::vector<Case> cases_of(const Scenario& scenario, bool full);

struct Selection {
  /// An empty list selects everything. A glob that matches a family or a scenario selects its cases
  /// as `full` says. Any other glob selects the cases it matches from the full grids.
  std::vector<std::string> globs;
  bool full = false;
};

/// In the order of scenarios(). Throws std::invalid_argument for a glob that matches nothing.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace feedline::conformance
