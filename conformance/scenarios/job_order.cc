#include <algorithm>

#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

constexpr std::int64_t kGlobalBatch = 24;

void on_one_rank_and_on_several(Session& session, const Workload& workload) {
  for (Workload job = workload; const int ranks : {1, workload.ranks}) {
    job.ranks = ranks;
    job.batch_size = kGlobalBatch / ranks;
    run_ranks(session, job, 2);
  }
}

/// Restarts twice within an epoch, each time from rank 0's state and on other ranks.
template <std::int64_t kLaterGlobalBatch>
void on_changing_ranks(Session& session, const Workload& workload) {
  Workload job = workload;
  job.batch_size = kGlobalBatch / job.ranks;
  std::vector<Loader> loaders = open_ranks(session, job);
  for (const int ranks : {2, 6}) {
    for (Loader& loader : loaders) loader.take(1);
    const Request saved = loaders[0].save();
    for (Loader& loader : loaders) loader.call(Call::kClose);
    job.ranks = ranks;
    job.batch_size = kLaterGlobalBatch / ranks;
    loaders = open_ranks(session, job);
    if (!std::ranges::all_of(loaders, [&](Loader& loader) { return loader.restore(saved); }))
      return;
  }
  for (Loader& loader : loaders) loader.take(job.size);
}

std::vector<Scenario> job_order() {
  const Workload shuffled = ids_only({.size = 4 * kGlobalBatch, .shuffle = true, .batch_size = 4});
  Workload invariant = shuffled;
  invariant.rank_invariant = true;
  Workload elastic = shuffled;
  elastic.elastic = elastic.resumable = true;
  Workload weighted = shuffled;
  for (Id id = 0; id < weighted.size; ++id) weighted.weights.push_back(id % 4);
  Workload mixed = shuffled;
  mixed.source_sizes = {24, 72};
  mixed.source_weights = {0.625, 0.375};

  const Axis first_ranks = vary("R", &Workload::ranks, {1, 3, 4});
  const Axis ranks = vary("R", &Workload::ranks, {1, 2});
  return {
      {
          .name = "job-order/global-batch",
          .summary = "Each step has the same samples and draws on any number of ranks",
          .workload = invariant,
          .axes = {vary("R", &Workload::ranks, {2, 3, 8}),
                   vary("draws", &Workload::draws, {Draws::kNone, Draws::kLoader})},
          .promises = {Promise::kGlobalBatches},
          .script = on_one_rank_and_on_several,
      },
      {
          .name = "job-order/other-ranks",
          .summary = "One rank's state completes the epoch on another number of ranks",
          .workload = elastic,
          .axes = {first_ranks},
          .promises = {Promise::kCompletion},
          .script = on_changing_ranks<kGlobalBatch>,
      },
      {
          .name = "job-order/other-batch",
          .summary = "It does so with another global batch too",
          .workload = elastic,
          .axes = {first_ranks},
          .promises = {Promise::kCompletion},
          .script = on_changing_ranks<kGlobalBatch / 2>,
      },
      {
          .name = "job-order/weights",
          .summary = "Each sample comes as often as its weight says, rounded either way by turns",
          .workload = weighted,
          .axes = {ranks},
          .promises = {Promise::kWeights},
          .script = epochs<12>,
      },
      {
          .name = "job-order/mixture",
          .summary = "Sources keep their shares at every step, and repeat only once used up",
          .workload = mixed,
          .axes = {ranks},
          .promises = {Promise::kMixture},
          .script = epochs<3>,
      },
  };
}

const Family kJobOrder(job_order);

}  // namespace
}  // namespace feedline::conformance
