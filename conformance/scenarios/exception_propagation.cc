#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void build_then_run(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  if (loader.call(Call::kBuild)) loader.run_epochs(1);
}

std::vector<Scenario> exception_propagation() {
  using enum SourceKind;
  const std::vector grid{vary("source", &Workload::source, {kSample, kBatch}),
                         vary("W", &Workload::workers, {0, 1, 4}),
                         vary("B", &Workload::batch_size, {1, 15, 150})};
  return {
      {
          .name = "exception-propagation/stop",
          .summary = "The source's end arrives in its place, and the next epoch is the same",
          .workload = {.size = 250},
          .axes = grid,
          .promises = {Promise::kOrder},
          .script = epochs<2>,
      },
      {
          .name = "exception-propagation/error",
          .summary = "The source's exception arrives as itself, after every good batch",
          .workload = {.size = 1000, .mishap = Mishap::kRaise, .mishap_at = 250},
          .axes = grid,
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "exception-propagation/source-kinds",
          .summary = "Each kind of parallel source works, or is refused at build",
          .workload = {.size = 10, .batch_size = 4, .workers = 2},
          .axes = {vary("source", &Workload::source,
                        {kSample, kBatch, kBatchIndex, kNullary, kIterable, kGeneratorFunction,
                         kOneShot, kGenerator}),
                   vary("batched", &Workload::batched, {false, true})},
          .where = [](const Workload& w) { return !is_indexed(w) || !w.batched; },
          .promises = {Promise::kOrder},
          .script = build_then_run,
      },
  };
}

const Family kExceptionPropagation(exception_propagation);

}  // namespace
}  // namespace feedline::conformance
