#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void hold_then_look_again(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  loader.run_epochs(2);
  loader.call(Call::kRehash);
}

void set_width(Workload& workload, int width) { workload.fields[0].shape = {width}; }

std::vector<Scenario> batches() {
  const Axis workers = vary("W", &Workload::workers, {0, 2});
  return {
      {
          .name = "batches/held",
          .summary = "A batch that is kept without a copy never changes",
          .workload = {.size = 48, .hold = true, .batch_size = 4},
          .axes = {vary("exact", [](Workload& w, bool is) { w = is ? exact(w) : w; },
                        {false, true}),
                   workers},
          .promises = {Promise::kBuffers},
          .script = hold_then_look_again,
      },
      {
          .name = "batches/recycled-array",
          .summary = "A source may refill one array for every sample",
          .workload = {.size = 24, .recycle = true, .batch_size = 8},
          .axes = {workers},
          .promises = {Promise::kBuffers, Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "batches/fields-together",
          .summary = "The fields of a row belong to one sample, however it was shuffled",
          .workload = {.size = 96,
                       .fields = {{}, {Element::kUInt8, {8, 8, 3}}, {Element::kFloat32, {5}}},
                       .shuffle = true,
                       .batch_size = 8},
          .axes = {vary("W", &Workload::workers, {0, 3})},
          .promises = {Promise::kCoverage},
          .script = epochs<2>,
      },
      {
          .name = "batches/one-array",
          .summary = "A batch may be one array, even one of a single column",
          .workload = {.source = SourceKind::kBatch, .stacked = true},
          .axes = {vary("B", set_batch_size, {1, 2}), vary("columns", set_width, {1, 4}), workers},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "batches/two-sources",
          .summary = "Sources of different lengths start every epoch in step",
          .workload = {.source = SourceKind::kIterable,
                       .size = 4,
                       .fields = {{}, {}},
                       .batch_size = 2,
                       .batched = true,
                       .cycle = Cycle::kRaise},
          .axes = {vary("longer_by", &Workload::longer_by, {2, 6}),
                   vary("D", &Workload::depth, {1, 2})},
          .promises = {Promise::kOrder},
          .script = epochs<4>,
      },
  };
}

const Family kBatches(batches);

}  // namespace
}  // namespace feedline::conformance
