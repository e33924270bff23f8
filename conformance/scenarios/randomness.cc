#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void two_seeds(Session& session, const Workload& workload) {
  for (Workload seeded = workload; const int seed : {7, 8}) {
    seeded.seed = seed;
    Loader(session, seeded).run_epochs(2);
  }
}

void twice(Session& session, const Workload& workload) {
  for (int run = 0; run < 2; ++run) run_ranks(session, workload, 2);
}

void with_and_without_checkpoints(Session& session, const Workload& workload) {
  for (Workload settings = workload; const bool resumable : {false, true}) {
    settings.resumable = resumable;
    Loader(session, settings).run_epochs(2);
  }
}

std::vector<Scenario> shuffling() {
  const Workload shuffled = exact({.size = 48, .shuffle = true, .batch_size = 8});
  const Axis kind = vary("all", &Workload::shuffle_all, {false, true});
  const Axis ranks = vary("R", &Workload::ranks, {1, 2});
  const Axis workers = vary("W", &Workload::workers, {0, 2});
  return {
      {
          .name = "shuffling/every-epoch",
          .summary = "Each epoch has an order of its own",
          .workload = shuffled,
          .axes = {kind, ranks, workers},
          .promises = {Promise::kShuffle},
          .script = epochs<4>,
      },
      {
          .name = "shuffling/thorough",
          .summary = "A sample's place in the data says nothing of its place in the epoch",
          .workload = ids_only({.size = 10000, .shuffle = true, .batch_size = 1000}),
          .axes = {kind},
          .promises = {Promise::kShuffle},
          .script = epochs<1>,
      },
      {
          .name = "shuffling/seeded",
          .summary = "Another seed gives other orders",
          .workload = shuffled,
          .axes = {kind},
          .promises = {Promise::kSeeds},
          .script = two_seeds,
      },
      {
          .name = "shuffling/repeatable",
          .summary = "The same seed gives the same order",
          .workload = shuffled,
          .axes = {kind, ranks, workers},
          .promises = {Promise::kAgreement},
          .script = twice,
      },
      {
          .name = "shuffling/with-checkpoints",
          .summary = "Turning checkpoints on leaves the order as it was",
          .workload = shuffled,
          .axes = {kind},
          .promises = {Promise::kAgreement},
          .script = with_and_without_checkpoints,
      },
  };
}

std::vector<Scenario> random_draws() {
  // Without workers, seeding the global generators is the caller's job, so that is not tested.
  const Workload in_source{.size = 24, .draws = Draws::kSource, .batch_size = 4};
  const Axis workers = vary("W", &Workload::workers, {1, 3});
  const Workload in_loader = exact({.size = 24, .draws = Draws::kLoader, .batch_size = 4});
  const std::vector ranks_and_workers{vary("R", &Workload::ranks, {1, 2}),
                                      vary("W", &Workload::workers, {0, 2})};
  return {
      {
          .name = "random-draws/source-distinct",
          .summary = "Global generators repeat nothing across workers or epochs",
          .workload = in_source,
          .axes = {workers},
          .promises = {Promise::kDraws},
          .script = epochs<2>,
      },
      {
          .name = "random-draws/source-across-ranks",
          .summary = "Nor do they across ranks that were given one seed",
          .workload =
              {.size = 24, .draws = Draws::kSource, .defaults = true, .ranks = 2, .batch_size = 4},
          .axes = {workers},
          .promises = {Promise::kDraws},
          .script = epochs<1>,
      },
      {
          .name = "random-draws/source-repeatable",
          .summary = "The seed reaches the global generators of the workers",
          .workload = in_source,
          .axes = {workers},
          .promises = {Promise::kAgreement},
          .script = twice,
      },
      {
          .name = "random-draws/loader-distinct",
          .summary = "Augmentations repeat nothing across ranks, workers or epochs",
          .workload = in_loader,
          .axes = ranks_and_workers,
          .promises = {Promise::kDraws},
          .script = epochs<2>,
      },
      {
          .name = "random-draws/loader-repeatable",
          .summary = "The same seed gives the same augmentations",
          .workload = in_loader,
          .axes = ranks_and_workers,
          .promises = {Promise::kAgreement},
          .script = twice,
      },
  };
}

const Family kShuffling(shuffling);
const Family kRandomDraws(random_draws);

}  // namespace
}  // namespace feedline::conformance
