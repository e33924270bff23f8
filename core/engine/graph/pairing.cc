// Which calls draw alike, and which readers stay in step. DALI scripts count on both to keep an
// image with its mask, and on all other calls being independent.

#include <algorithm>
#include <cstdint>

#include "engine/graph/plan.h"

namespace feedline {
namespace {

bool draw_alike(const OperatorCall& a, const OperatorCall& b) {
  if (a.draw_group != nullptr && a.draw_group == b.draw_group) return true;
  // An operator's stream must not become a reader's, whose order would then change.
  const auto shuffles = [](const OperatorCall& call) {
    return find_argument(*call.schema, "random_shuffle") != nullptr;
  };
  return a.negative_seed && a.negative_seed == b.negative_seed && shuffles(a) == shuffles(b);
}

/// DALI shuffles the list in one fixed way. Its seeds act only in the buffer of `initial_fill`
/// samples, which `shuffle_after_epoch` does not use.
bool ignores_seeds_in_dali(const PlannedCall& reader) {
  const SampleOrder::Shuffle shuffle = reader.order->shuffle();
  return shuffle == SampleOrder::Shuffle::kAcrossShards ||
         (shuffle == SampleOrder::Shuffle::kWithinShards &&
          Arguments(*reader.call).get<std::int64_t>("initial_fill") == 1);
}

bool deal_alike(const PlannedCall& a, const PlannedCall& b) {
  const auto dealing_seed = [](const PlannedCall& reader) {
    return Arguments(*reader.call).get<std::int64_t>("shuffle_after_epoch_seed");
  };
  return a.order->shuffle() == b.order->shuffle() && a.reader->size() == b.reader->size() &&
         dealing_seed(a) == dealing_seed(b);
}

}  // namespace

void pair_draws(Plan& plan) {
  for (PlannedCall& source : plan.sources) source.stream = source.id;
  for (PlannedCall& planned : plan.operators) {
    if (planned.id == 0) continue;
    const auto first = std::ranges::find_if(plan.operators, [&](const PlannedCall& other) {
      return &other == &planned || (other.id != 0 && draw_alike(*other.call, *planned.call));
    });
    planned.stream = first->id;
  }
}

void pair_readers(Plan& plan) {
  for (PlannedCall& planned : plan.operators) {
    if (planned.reader == nullptr || !ignores_seeds_in_dali(planned)) continue;
    planned.in_step_with = *std::ranges::find_if(plan.readers, [&](const PlannedCall* other) {
      return ignores_seeds_in_dali(*other) && deal_alike(*other, planned);
    });
  }
}

}  // namespace feedline
