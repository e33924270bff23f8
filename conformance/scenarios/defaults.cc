#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

/// Leaves after two steps, because a loader may treat a single step as a peek.
template <Call kLeaving>
void leave_early(Session& session, const Workload& workload) {
  auto loaders = open_ranks(session, workload);
  for (int round = 0; round < 2; ++round) {
    for (Loader& loader : loaders) {
      loader.take(2);
      loader.call(kLeaving);
    }
    for (Loader& loader : loaders) loader.finish_epoch();
  }
}

void peek_on_first_rank(Session& session, const Workload& workload) {
  auto loaders = open_ranks(session, workload);
  for (int epoch = 0; epoch < 2; ++epoch) {
    loaders[0].call(Call::kPeek);
    for (Loader& loader : loaders) loader.finish_epoch();
  }
}

std::vector<Scenario> defaults() {
  using enum EpochEnd;
  const std::vector whole{Promise::kPartition, Promise::kSteps};
  const Axis ranks = vary("R", &Workload::ranks, {1, 2});
  const Axis iterator = vary("by", &Workload::epoch_end, {kSource, kUntold});
  // The size divides evenly into ranks and batches, so the last-batch policy plays no part.
  const Workload even = exact({.size = 48, .defaults = true, .batch_size = 4});
  Workload two_ranks = even;
  two_ranks.ranks = 2;
  return {
      {
          .name = "defaults/exact",
          .summary = "Each sample comes once, in as many steps on every rank and in every epoch",
          .workload = exact({.defaults = true}),
          .axes = {vary("N", &Workload::size, {10, 26, 103}),
                   vary("R", &Workload::ranks, {1, 4, 6}),
                   vary("B", &Workload::batch_size, {3, 4, 6, 32}), shuffles()},
          .promises = whole,
          .script = measured_epochs<7>,
      },
      {
          .name = "defaults/unsized",
          .summary = "An iterator that is told no size and no reader knows where its epoch ends",
          .workload = exact({.size = 42, .defaults = true, .batch_size = 16, .epoch_end = kUntold}),
          .axes = {ranks},
          .promises = whole,
          .script = measured_epochs<2>,
      },
      {
          .name = "defaults/source-tail",
          .summary = "The samples that do not fill a source's last batch are delivered",
          .workload = {.size = 103, .defaults = true, .batch_size = 32},
          .axes = {iterator, vary("W", &Workload::workers, {0, 2})},
          .promises = whole,
          .script = epochs<2>,
      },
      {
          .name = "defaults/source-restarts",
          .summary = "A source that can start again does so in every epoch",
          .workload = {.size = 28, .defaults = true, .batch_size = 4, .batched = true},
          .axes = {vary("source", &Workload::source,
                        {SourceKind::kRewinding, SourceKind::kIterable}),
                   iterator},
          .promises = whole,
          .script = epochs<3>,
      },
      {
          .name = "defaults/stop-at-length",
          .summary = "Loops that take just as many steps as the length each give a whole epoch",
          .workload = even,
          .axes = {ranks, vary("N", &Workload::size, {48, 50})},
          .promises = whole,
          .script = stop_at_length,
      },
      {
          .name = "defaults/after-break",
          .summary = "The loop after a break gives a whole epoch",
          .workload = even,
          .axes = {ranks, shuffles()},
          .promises = whole,
          .script = leave_early<Call::kAbandon>,
      },
      {
          .name = "defaults/early-reset",
          .summary = "So does the loop after a reset in mid-epoch",
          .workload = even,
          .axes = {ranks},
          .promises = whole,
          .script = leave_early<Call::kReset>,
      },
      {
          .name = "defaults/peek",
          .summary = "A look at one batch, on one rank alone, uses nothing up",
          .workload = two_ranks,
          .axes = {shuffles()},
          .promises = whole,
          .script = peek_on_first_rank,
      },
      {
          .name = "defaults/class-folders",
          .summary = "No image under a class's folder is left out",
          .workload = exact({.size = 10, .defaults = true}),
          .axes = {vary("filing", &Workload::filing, {Filing::kSuffixes, Filing::kSubfolders})},
          .promises = {Promise::kPartition},
          .script = epochs<1>,
      },
  };
}

const Family kDefaults(defaults);

}  // namespace
}  // namespace feedline::conformance
