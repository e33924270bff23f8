#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

Scenario echoed(const char* name, const char* summary, SourceKind source) {
  return {
      .name = name,
      .summary = summary,
      .workload = {.source = source, .echo = true},
      .axes = {vary("B", &Workload::batch_size, {1, 5, 50}), vary("E", fill_batches, {1, 3, 7}),
               vary("W", &Workload::workers, {0, 1, 4}), vary("D", &Workload::depth, {1, 2, 4}),
               vary("Q", &Workload::source_depth, {1, 3})},
      .where = [](const Workload& w) { return w.workers > 0 || w.source_depth == 1; },
      .promises = {Promise::kPositions, Promise::kOrder},
      .script = epochs<3>,
  };
}

std::vector<Scenario> epoch_indices() {
  return {
      echoed("epoch-indices/per-sample", "A sample's source is told its exact place and epoch",
             SourceKind::kSample),
      echoed("epoch-indices/per-batch", "A batch's source is told its step and epoch",
             SourceKind::kBatch),
      echoed("epoch-indices/step-only", "A source that asks for no epoch is told only its step",
             SourceKind::kBatchIndex),
  };
}

const Family kEpochIndices(epoch_indices);

}  // namespace
}  // namespace feedline::conformance
