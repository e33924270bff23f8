#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void gather_once(Session& session, const Workload& workload) {
  Loader(session, workload).call(Call::kGather);
}

std::vector<Scenario> gather_mismatch() {
  return {
      {
          .name = "gather-mismatch/ordered",
          .summary = "The ranks' results, gathered, are one for each sample, in the data's order",
          .workload = {.mishap = Mishap::kDelay},
          .axes = {vary("R", &Workload::ranks, {1, 3, 4}), vary("N", &Workload::size, {2, 10, 12}),
                   vary("W", &Workload::workers, {1, 3})},
          .promises = {Promise::kGathering},
          .script = gather_once,
      },
  };
}

const Family kGatherMismatch(gather_mismatch);

}  // namespace
}  // namespace feedline::conformance
