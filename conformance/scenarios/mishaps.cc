#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

/// A healthy loader goes first, so that the baseline includes any helpers that the library keeps.
void close_while_stuck(Session& session, const Workload& workload) {
  for (Workload settings = workload; const Mishap mishap : {Mishap::kNone, workload.mishap}) {
    settings.mishap = mishap;
    Loader loader(session, settings);
    loader.take(1);
    loader.call(Call::kClose);
    session.call({Call::kMeasure});
  }
}

/// Takes a step per worker first, because one that is still starting may not yet watch its parent.
void kill_mid_epoch(Session& session, const Workload& workload) {
  if (Loader(session, workload).take(workload.workers) == Outcome::kOk) session.call({Call::kKill});
}

void run_then_ask_what_was_skipped(Session& session, const Workload& workload) {
  auto loaders = open_ranks(session, workload);
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (Loader& loader : loaders) {
      if (!loader.finish_epoch()) return;
    }
  }
  for (Loader& loader : loaders) loader.call(Call::kSkipped);
}

std::vector<Scenario> worker_mishaps() {
  const Axis workers = vary("W", &Workload::workers, {1, 3});
  return {
      {
          .name = "worker-mishaps/slow",
          .summary = "A slow sample is neither overtaken nor lost",
          .workload = {.size = 24, .mishap = Mishap::kDelay, .batch_size = 4, .workers = 3},
          .axes = {vary("at", &Workload::mishap_at, {0, 16, 23})},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "worker-mishaps/killed",
          .summary = "A worker's death is an error, not a hang or a shorter epoch",
          .workload = {.size = 48, .mishap = Mishap::kDie, .mishap_at = 25, .batch_size = 4},
          .axes = {workers},
          .promises = {Promise::kOrder},
          .script = epochs<1>,
      },
      {
          .name = "worker-mishaps/stuck",
          .summary = "Closing a loader ends a worker that is stuck",
          .workload = {.size = 48,
                       .mishap = Mishap::kStall,
                       .mishap_at = 11,
                       .batch_size = 4,
                       .workers = 2},
          .script = close_while_stuck,
          .gpu_forks = GpuForks::kNone,
      },
      {
          .name = "worker-mishaps/parent-killed",
          .summary = "No process or shared memory outlives a job that is killed",
          .workload = {.size = 48, .batch_size = 4, .workers = 2},
          .axes = {vary("start", &Workload::start, {Start::kFork, Start::kSpawn})},
          .promises = {Promise::kResources},
          .script = kill_mid_epoch,
      },
  };
}

std::vector<Scenario> bad_samples() {
  Workload unreadable =
      exact({.size = 48, .mishap = Mishap::kUnreadable, .mishap_at = 29, .batch_size = 4});
  Workload skipping = unreadable;
  skipping.skip_bad = true;
  const Axis workers = vary("W", &Workload::workers, {0, 2});
  return {
      {
          .name = "bad-samples/named",
          .summary = "A sample that cannot be read is an error that names it",
          .workload = unreadable,
          .axes = {workers},
          .script = epochs<1>,
      },
      {
          .name = "bad-samples/skipped",
          .summary = "Told to skip it, a loader lists it and gives the rest once, in equal steps",
          .workload = skipping,
          .axes = {vary("R", &Workload::ranks, {1, 3}), vary("B", &Workload::batch_size, {1, 4}),
                   vary("shuffle", &Workload::shuffle, {false, true}), workers},
          .promises = {Promise::kSkips, Promise::kPartition, Promise::kSteps},
          .script = run_then_ask_what_was_skipped,
      },
  };
}

const Family kWorkerMishaps(worker_mishaps);
const Family kBadSamples(bad_samples);

}  // namespace
}  // namespace feedline::conformance
