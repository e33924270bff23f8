#pragma once

#include <vector>

#include "scenarios/registry.h"

// Each family has a file of its own. Axes are named B for the batch size, N for the samples, W for
// the workers, D for the loader's prefetch depth and Q for the source's.
namespace feedline::conformance {

std::vector<Scenario> permutation_coverage();
std::vector<Scenario> epoch_indices();
std::vector<Scenario> cycle_modes();
std::vector<Scenario> exception_propagation();
std::vector<Scenario> layouts();
std::vector<Scenario> fork_and_cuda();
std::vector<Scenario> last_batch_padding();

/// Sizes the data to `count` batches. For an axis that follows the batch size's.
inline void fill_batches(Workload& workload, int count) {
  workload.size = count * workload.batch_size;
}

}  // namespace feedline::conformance
