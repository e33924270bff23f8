#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void set_rank(Workload& workload, int rank) {
  const Extents extents{2, 3, 4};
  workload.fields[0].shape.assign(extents.begin(), extents.begin() + rank);
  workload.layouts = {std::string("XYZ", rank)};
}

void set_layout_length(Workload& workload, int length) {
  workload.layouts = {std::string("XYZ", length)};
}

std::vector<Scenario> layouts() {
  const Axis source = vary("source", &Workload::source, {SourceKind::kSample, SourceKind::kBatch});
  const Axis rank = vary("rank", set_rank, {1, 2, 3});
  const Axis workers = vary("W", &Workload::workers, {0, 1, 4});
  const Axis batch_size = vary("B", set_batch_size, {1, 256, 600});
  return {
      {
          .name = "layouts/carried",
          .summary = "Every batch carries the declared layout",
          .axes = {rank, workers, batch_size},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "layouts/several-outputs",
          .summary = "Each output keeps its own type, shape and layout",
          .workload = {.fields = {{Element::kInt32, {3}},
                                  {Element::kUInt8, {4, 2, 3}},
                                  {Element::kFloat32, {2, 5}}},
                       .layouts = {"X", "XYZ"}},
          .axes = {source, workers, batch_size},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "layouts/ragged",
          .summary = "Samples of one batch keep their different shapes",
          .workload = {.fields = {{.ragged = true}}},
          .axes = {source, rank, workers, batch_size},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "layouts/wrong-length",
          .summary = "A layout that does not fit the samples is an error",
          .workload = {.size = 12, .batch_size = 4},
          .axes = {rank, vary("letters", set_layout_length, {1, 2, 3}), workers},
          .where =
              [](const Workload& w) { return w.layouts[0].size() != w.fields[0].shape.size(); },
          .script = epochs<1>,
      },
      {
          .name = "layouts/changing",
          .summary = "A change of rank or type is an error, within a batch or between two",
          .workload = {.size = 24, .batch_size = 4},
          .axes = {vary("mishap", &Workload::mishap, {Mishap::kChangeRank, Mishap::kChangeType}),
                   vary("at", &Workload::mishap_at, {8, 10}), source, workers},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
  };
}

const Family kLayouts(layouts);

}  // namespace
}  // namespace feedline::conformance
