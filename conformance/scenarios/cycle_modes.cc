#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void three_passes_and_a_batch(Session& session, const Workload& workload) {
  std::int64_t steps = 0;
  for (std::int64_t rows = 0; rows < workload.size; ++steps) rows += batch_length(workload, steps);
  Loader(session, workload).take(3 * steps + 1);
}

Workload uneven_batches(Cycle cycle) {
  return {.batched = true, .uneven = true, .cycle = cycle, .workers = 1};
}

std::vector<Axis> grid(Axis first) {
  return {std::move(first), vary("N", &Workload::size, {1, 9, 40}),
          vary("B", &Workload::batch_size, {1, 4, 20}), vary("D", &Workload::depth, {1, 3}),
          vary("Q", &Workload::source_depth, {1, 2, 6})};
}

std::vector<Scenario> cycle_modes() {
  using enum SourceKind;
  const Axis restartable = vary("source", &Workload::source, {kIterable, kGeneratorFunction});
  Workload one_shot = uneven_batches(Cycle::kNo);
  one_shot.source = kOneShot;
  return {
      {
          .name = "cycle-modes/quiet",
          .summary = "A quietly cycled source repeats its batches without a stop",
          .workload = uneven_batches(Cycle::kQuiet),
          .axes = grid(restartable),
          .promises = {Promise::kOrder},
          .script = three_passes_and_a_batch,
      },
      {
          .name = "cycle-modes/raise",
          .summary = "A source stops after exactly one pass, and a reset starts another",
          .workload = uneven_batches(Cycle::kRaise),
          .axes = grid(restartable),
          .promises = {Promise::kOrder},
          .script = epochs<3>,
      },
      {
          .name = "cycle-modes/no-restart",
          .summary = "An iterable that cannot restart stays stopped, in every mode",
          .workload = one_shot,
          .axes = grid(vary("cycle", &Workload::cycle, {Cycle::kNo, Cycle::kQuiet, Cycle::kRaise})),
          .promises = {Promise::kOrder},
          .script = epochs<2>,
      },
  };
}

const Family kCycleModes(cycle_modes);

}  // namespace
}  // namespace feedline::conformance
