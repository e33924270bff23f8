#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

/// Breaks out of one epoch after its first step, and out of another just before its stop.
void break_twice(Session& session, const Workload& workload) {
  auto loaders = open_ranks(session, workload);
  for (const std::int64_t steps : {std::int64_t{1}, full_steps(workload)}) {
    for (Loader& loader : loaders) {
      loader.take(steps);
      loader.call(Call::kAbandon);
    }
    for (Loader& loader : loaders) loader.finish_epoch();
  }
}

void jump_about(Session& session, const Workload& workload) {
  Loader(session, workload).run_epochs(3);
  Loader jumper(session, workload);
  for (const int epoch : {2, 0}) {
    jumper.take(1);
    jumper.set_epoch(epoch);
    jumper.finish_epoch();
  }
}

std::vector<Scenario> exact_epochs() {
  const Axis workers = vary("W", &Workload::workers, {0, 2});
  return {
      {
          .name = "exact-epochs/even",
          .summary = "Ranks that divide the data get each sample once, in equal steps",
          .workload = exact({}),
          .axes = {vary("R", &Workload::ranks, {1, 2, 3}), vary("N", &Workload::size, {6, 78}),
                   vary("B", &Workload::batch_size, {1, 4, 13}), shuffles(), workers},
          .promises = {Promise::kPartition, Promise::kSteps},
          .script = epochs<3>,
      },
      {
          .name = "exact-epochs/remainder",
          .summary = "So do ranks that do not divide it, and any filler is marked",
          .workload = exact({}),
          .axes = {vary("R", &Workload::ranks, {3, 4}), vary("N", &Workload::size, {10, 25}),
                   vary("B", &Workload::batch_size, {2, 3}), shuffles()},
          .promises = {Promise::kPartition, Promise::kSteps},
          .script = epochs<3>,
      },
      {
          .name = "exact-epochs/past-a-power-of-two",
          .summary = "A shuffle loses nothing at sizes just past a power of two",
          .workload = ids_only({.shuffle = true, .batch_size = 4096}),
          .axes = {vary("N", &Workload::size, {257, 4097, 65537})},
          .promises = {Promise::kPartition},
          .script = epochs<2>,
      },
      {
          .name = "exact-epochs/length",
          .summary = "The length is the number of steps, in every epoch",
          .workload = exact({.batch_size = 4}),
          .axes = {vary("R", &Workload::ranks, {1, 3}), vary("N", &Workload::size, {24, 27})},
          .promises = {Promise::kSteps},
          .script = measured_epochs<3>,
      },
      {
          .name = "exact-epochs/early-break",
          .summary = "The epoch after a break is whole",
          .workload = exact({.size = 48, .batch_size = 4}),
          .axes = {vary("R", &Workload::ranks, {1, 2}),
                   vary("shuffle", &Workload::shuffle, {false, true}), workers},
          .promises = {Promise::kPartition, Promise::kSteps},
          .script = break_twice,
      },
      {
          .name = "exact-epochs/set-epoch",
          .summary = "An epoch that is jumped to is the one that an unbroken run has",
          .workload = exact({.size = 24, .shuffle = true, .batch_size = 4}),
          .axes = {workers},
          .promises = {Promise::kAgreement},
          .script = jump_about,
      },
  };
}

const Family kExactEpochs(exact_epochs);

}  // namespace
}  // namespace feedline::conformance
