#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void one_step(Session& session, const Workload& workload) { Loader(session, workload).take(1); }

Workload paired(Pairing pairing) {
  return exact({.size = 48, .defaults = true, .pairing = pairing, .batch_size = 8});
}

std::vector<Scenario> pairs() {
  const Axis seeded = vary(
      "seeded", [](Workload& workload, bool is) { workload.seed = is ? 7 : -1; }, {true, false});
  Workload unequal = paired(Pairing::kReaders);
  unequal.epoch_end = EpochEnd::kUntold;
  return {
      {
          .name = "pairs/random-operator",
          .summary = "Inputs of one random operator, or of two with one seed, are cropped alike",
          .workload = {.size = 32,
                       .fields = {{Element::kUInt8, {24, 24, 3}}},
                       .layouts = {"HWC"},
                       .draws = Draws::kLoader,
                       .defaults = true,
                       .batch_size = 8},
          .axes = {vary("by", &Workload::pairing, {Pairing::kInputs, Pairing::kSeeds}), seeded},
          .promises = {Promise::kPairs},
          .script = epochs<2>,
      },
      {
          .name = "pairs/two-readers",
          .summary = "Two readers of one list stay in step, however they shuffle",
          .workload = paired(Pairing::kReaders),
          .axes = {shuffles(), seeded},
          .promises = {Promise::kPartition},
          .script = epochs<3>,
      },
      {
          .name = "pairs/two-pipelines",
          .summary = "So do two pipelines, with one seed or none",
          .workload = paired(Pairing::kPipelines),
          .axes = {shuffles(), seeded},
          // A shuffle that follows the pipeline's seed has no reason to agree without one.
          .where = [](const Workload& w) { return w.seed >= 0 || w.shuffle == w.shuffle_all; },
          .promises = {Promise::kPartition},
          .script = epochs<3>,
      },
      {
          .name = "pairs/unequal-readers",
          .summary = "Readers of different lengths are refused, with both lengths",
          .workload = unequal,
          .axes = {vary("longer_by", &Workload::longer_by, {1, 8})},
          .script = one_step,
      },
      {
          .name = "pairs/duplicate-outputs",
          .summary = "An output that is given twice can be changed in one place only",
          .workload = paired(Pairing::kOutputs),
          .script = epochs<1>,
      },
  };
}

const Family kPairs(pairs);

}  // namespace
}  // namespace feedline::conformance
