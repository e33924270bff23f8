#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

/// Makes the workload read files. Each sample is a label, which is its id, and the file's bytes.
Workload files(Workload settings) {
  settings.source = SourceKind::kFiles;
  settings.fields = {{Element::kInt32, {1}}, {Element::kUInt8, {16}}};
  return settings;
}

/// Five, so that each of four ranks comes round to its first shard again.
constexpr int kEpochs = 5;

Scenario over_policies(const char* name, const char* summary, const Workload& settings) {
  return {
      .name = name,
      .summary = summary,
      .workload = files(settings),
      .axes = {vary("policy", &Workload::policy, {Policy::kFill, Policy::kDrop, Policy::kPartial}),
               vary("padded", &Workload::pad_last_batch, {false, true}),
               vary("by", &Workload::epoch_end, {EpochEnd::kSize, EpochEnd::kReader}),
               vary("shards", &Workload::shards, {1, 2, 3, 4}),
               vary("stick", &Workload::stick_to_shard, {false, true}),
               vary("N", &Workload::size, {7, 10, 12, 25}),
               vary("B", &Workload::batch_size, {2, 3})},
      // Dropping a shard's only batch would leave nothing to load.
      .where =
          [](const Workload& w) {
            return w.policy != Policy::kDrop || w.size / w.shards >= w.batch_size;
          },
      .promises = {Promise::kLastBatch},
      .script = measured_epochs<kEpochs>,
  };
}

std::vector<Scenario> on_listed_files() {
  return {
      {
          .name = "last-batch-padding/repeated-tail",
          .summary = "A shuffled epoch has every sample, then its last one over again",
          .workload = files({.shuffle = true,
                             .batch_size = 100,
                             .pad_last_batch = true,
                             .epoch_end = EpochEnd::kSize}),
          .axes = {vary("N", &Workload::size, {37, 101, 299})},
          .promises = {Promise::kLastBatch},
          .script = epochs<2>,
      },
      over_policies("last-batch-padding/policies",
                    "Fill, drop and partial give the exact samples and length, on every shard", {}),
      over_policies("last-batch-padding/shuffled",
                    "Shuffled shards stay disjoint, and are padded and cut in the same places",
                    {.shuffle = true}),
      over_policies("last-batch-padding/pad-count",
                    "Batches that keep their surplus rows say how many there are",
                    {.count_padding = true}),
      {
          .name = "last-batch-padding/dropped-padding",
          .summary = "Dropping the last batch of padded shards never leaves an epoch of padding",
          .workload = files({.size = 10,
                             .batch_size = 3,
                             .shards = 3,
                             .pad_last_batch = true,
                             .epoch_end = EpochEnd::kReader,
                             .policy = Policy::kDrop}),
          .promises = {Promise::kLastBatch},
          .script = measured_epochs<kEpochs>,
      },
      {
          .name = "last-batch-padding/stop-at-length",
          .summary = "Under FILL and DROP, the epoch after one that was not seen to stop starts at "
                     "its start",
          .workload = files({.size = 25, .batch_size = 3, .epoch_end = EpochEnd::kReader}),
          .axes = {vary("policy", &Workload::policy, {Policy::kFill, Policy::kDrop}),
                   vary("shards", &Workload::shards, {1, 3})},
          .promises = {Promise::kLastBatch},
          .script = stop_at_length,
      },
      {
          .name = "last-batch-padding/unpadded-size",
          .summary = "Given the true size of padded shards, PARTIAL loses no sample",
          .workload = files({.batch_size = 2,
                             .shards = 3,
                             .pad_last_batch = true,
                             .epoch_end = EpochEnd::kSamples,
                             .policy = Policy::kPartial}),
          .axes = {vary("N", &Workload::size, {10, 25})},
          .promises = {Promise::kLastBatch},
          .script = measured_epochs<kEpochs>,
      },
  };
}

std::vector<Scenario> last_batch_padding() {
  std::vector<Scenario> family = on_listed_files();
  for (Scenario& scenario : on_listed_files()) {
    scenario.name += "-coco";
    scenario.summary += " (COCO reader)";
    scenario.workload.coco = true;
    family.push_back(std::move(scenario));
  }
  return family;
}

const Family kLastBatchPadding(last_batch_padding);

}  // namespace
}  // namespace feedline::conformance
