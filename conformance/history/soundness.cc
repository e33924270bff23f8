#include "history/soundness.h"

#include <fmt/format.h>

#include <cmath>

#include "history/json.h"

namespace feedline::conformance {
namespace {

// Far beyond any real job, and small enough that the checks' arithmetic cannot overflow.
constexpr std::int64_t kMostSamples = std::int64_t{1} << 53;
constexpr std::int64_t kMostSteps = std::int64_t{1} << 31;
constexpr std::int64_t kMostRows = std::int64_t{1} << 31;
constexpr std::int64_t kMostRanks = 1 << 20;
constexpr std::int64_t kMostAxes = 32;

void require_within(std::string_view what, std::int64_t value, std::int64_t least,
                    std::int64_t most) {
  if (value >= least && value <= most) return;
  throw Malformed(fmt::format("{} must be from {} to {}, not {}", what, least, most, value));
}

void require_sound(const std::vector<double>& weights) {
  for (const double weight : weights) {
    if (weight >= 0 && std::isfinite(weight)) continue;
    throw Malformed(fmt::format("a weight must be 0 or more, not {}", weight));
  }
}

void require_sound(const Intent& intent) {
  require_within("bucket", intent.bucket, 1, kMostSamples);
  require_within("repeats", intent.repeats, 1, kMostRanks);
  require_within("epoch_steps", intent.epoch_steps, 0, kMostSteps);
  require_within("epoch_samples", intent.epoch_samples, 0, kMostSamples);
  require_within("replicas", intent.replicas, 1, kMostRanks);
  require_within("replica_stride", intent.replica_stride, 1, kMostRanks / intent.replicas);
  require_sound(intent.weights);
}

}  // namespace

void require_sound(const Workload& workload) {
  require_sound(workload.intent);
  require_within("batch_size", workload.batch_size, 1, kMostRows);
  require_within("shards", workload.shards, 1, kMostRanks);
  require_within("ranks", workload.ranks, 1, kMostRanks / workload.shards);
  require_within("rank", workload.rank, 0, workload.ranks - 1);
  require_within("size", workload.size,
                 workload.identity == Identity::kCounted ? workload.shards : 0, kMostSamples);
  require_sound(workload.weights);
  require_sound(workload.source_weights);
  const std::int64_t sources = std::ssize(workload.source_sizes);
  require_within("the number of sources", sources, 0, kMostAxes);
  require_within("the number of source_weights", std::ssize(workload.source_weights), sources,
                 sources);
  for (const std::int64_t size : workload.source_sizes) {
    require_within("a source's size", size, 1, kMostSamples);
  }
  require_within("longer_by", workload.longer_by, 0, kMostSamples);
  for (const std::string& layout : workload.layouts) {
    require_within("a layout's length", std::ssize(layout), 0, kMostAxes);
  }
  for (const Field& field : workload.fields) {
    require_within("a field's number of axes", std::ssize(field.shape), 1, kMostAxes);
    for (std::int64_t room = kMostSamples; const std::int64_t extent : field.shape) {
      require_within("a field's extent", extent, 1, room);
      room /= extent;
    }
  }
}

void require_sound(const Event& event) {
  require_within("epoch", event.request.epoch.value_or(0), 0, kMostSamples);
  require_within("step", event.request.step.value_or(0), 0, kMostSteps);
  require_within("gathered_rows", event.reply.gathered_rows.value_or(0), 0, kMostRows);
  require_within("descriptors", event.reply.usage.value_or(Usage{}).descriptors, 0, kMostSamples);
}

}  // namespace feedline::conformance
