#include "planted/sequence.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "planted/quirk.h"

namespace feedline::conformance {

bool has_one_sequence(const Workload& workload) {
  return (workload.rank_invariant && !has("order_follows_ranks")) || workload.elastic ||
         !workload.weights.empty() || !workload.source_sizes.empty();
}

Ids weighted_sequence(const Workload& workload, std::int64_t epoch) {
  const std::vector<double>& weights = workload.weights;
  std::mt19937 random(epoch);
  Ids ids;
  if (has("draws_with_replacement")) {
    std::discrete_distribution<Id> draw(weights.begin(), weights.end());
    while (std::ssize(ids) < workload.size) ids.push_back(draw(random));
    return ids;
  }
  // Each sample gets its whole copies, and the spare places go to those that are furthest behind.
  const double scale = workload.size / std::reduce(weights.begin(), weights.end());
  std::vector<double> behind(weights.size());
  for (std::int64_t pass = has("remainders_never_rotate") ? epoch : 0; pass <= epoch; ++pass) {
    Ids rounded_down;
    ids.clear();
    for (Id id = 0; id < workload.size; ++id) {
      const double due = weights[id] * scale;
      ids.insert(ids.end(), static_cast<std::size_t>(due), id);
      behind[id] += due - std::floor(due);
      if (due > std::floor(due)) rounded_down.push_back(id);
    }
    std::ranges::stable_sort(rounded_down, std::greater{}, [&](Id id) { return behind[id]; });
    for (std::size_t at = 0; std::ssize(ids) < workload.size; ++at) {
      --behind[ids.emplace_back(rounded_down.at(at))];
    }
  }
  std::shuffle(ids.begin(), ids.end(), random);
  return ids;
}

Ids mixed_sequence(const Workload& workload, std::int64_t epoch) {
  const auto& sizes = workload.source_sizes;
  const auto& weights = workload.source_weights;
  std::mt19937 random(epoch);
  std::discrete_distribution<std::size_t> draw(weights.begin(), weights.end());
  const std::vector<double> shares = draw.probabilities();
  std::vector<double> behind(sizes.size());
  Ids taken(sizes.size());
  Ids ids;
  const std::int64_t epochs = has("sources_restart_each_epoch") ? 1 : epoch + 1;
  while (std::ssize(ids) < epochs * workload.size) {
    std::ranges::transform(behind, shares, behind.begin(), std::plus{});
    const std::size_t source =
        has("mixes_at_random") ? draw(random) : std::ranges::max_element(behind) - behind.begin();
    --behind[source];
    ids.push_back(std::reduce(sizes.begin(), sizes.begin() + source) +
                  taken[source]++ % sizes[source]);
  }
  return {ids.end() - workload.size, ids.end()};
}

}  // namespace feedline::conformance
