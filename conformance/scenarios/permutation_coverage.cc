#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

std::vector<Scenario> permutation_coverage() {
  // Samples left over after the last full batch.
  const Axis tail{"tail",
                  {{"0", [](Workload&) {}},
                   {"1", [](Workload& workload) { workload.size += 1; }},
                   {"B-1", [](Workload& workload) { workload.size += workload.batch_size - 1; }}}};
  return {{
      .name = "permutation-coverage/reshuffled",
      .summary = "A source that reshuffles fills each epoch with distinct samples",
      .workload = {.shuffle = true, .start = Start::kSpawn},
      .axes = {vary("B", &Workload::batch_size, {1, 4, 33}), vary("E", fill_batches, {1, 4, 13}),
               tail, vary("W", &Workload::workers, {1, 3}), vary("D", &Workload::depth, {1, 2, 3}),
               vary("Q", &Workload::source_depth, {1, 3})},
      .promises = {Promise::kCoverage},
      .script = epochs<3>,
  }};
}

const Family kPermutationCoverage(permutation_coverage);

}  // namespace
}  // namespace feedline::conformance
