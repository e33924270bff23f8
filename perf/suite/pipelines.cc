// What the engine spends on a sample besides its pixels: choosing, moving and scheduling it.

#include <benchmark/benchmark.h>

#include <memory>
#include <stdexcept>

#include "engine/order/shards.h"
#include "feedline/pipeline.h"
#include "feedline/source.h"
#include "suite/case.h"

namespace feedline::perf {
namespace {

/// An epoch of one batch: the source's end keeps anything from being fetched between steps.
Node one_batch_of(int samples, std::int64_t bytes, bool parallel) {
  const SampleCallback give = [samples, data = std::vector<std::uint8_t>(bytes, 1)](
                                  const SampleInfo& info, SampleWriter& out) {
    if (info.idx_in_epoch >= samples) return false;
    out.add(0, TensorView::of(data.data(), {std::ssize(data)}));
    return true;
  };
  return external_source({give}, {.parallel = parallel})[0];
}

/// With one thread and no prefetch, so that no work covers for a wait.
Step epochs_of(const Node& output, int batch_size) {
  const auto pipeline = std::make_shared<Pipeline>(
      std::vector{output},
      PipelineOptions{.batch_size = batch_size, .seed = 1, .prefetch_queue_depth = 1});
  pipeline->build();
  return [pipeline, batch_size] {
    pipeline->reset();
    if (!pipeline->run() || pipeline->run()) throw std::runtime_error("an epoch was not one batch");
    return batch_size;
  };
}

Step executor_overhead() {
  constexpr int kSamples = 256;
  const Node bytes = one_batch_of(kSamples, 4, false);
  return epochs_of(call("copy", {call("copy", {bytes})[0]})[0], kSamples);
}

Step transport(int samples, std::int64_t bytes) {
  return epochs_of(one_batch_of(samples, bytes, true), samples);
}

Step shuffling() {
  constexpr std::int64_t kImageNet = 1'281'167;
  constexpr std::int64_t kSamples = 256;
  const ShardOrder order(
      {.meta = {.epoch_size = kImageNet, .epoch_size_padded = kImageNet, .number_of_shards = 8},
       .shuffle = ShardOrder::Shuffle::kAcrossShards,
       .shared_key = 1});
  return [order, rows = std::int64_t{0}]() mutable {
    for (std::int64_t row = 0; row < kSamples; ++row) {
      benchmark::DoNotOptimize(order.sample_at(order.position_of(0, rows++), 2));
    }
    return kSamples;
  };
}

}  // namespace

std::vector<Case> pipeline_cases() {
  return {
      {"executor", executor_overhead},
      {"transport/1KB", [] { return transport(256, 1'000); }},
      {"transport/100KB", [] { return transport(32, 100'000); }},
      {"transport/600KB", [] { return transport(8, 600'000); }},
      {"transport/8MB", [] { return transport(1, 8'000'000); }},
      {"shuffle", shuffling},
  };
}

}  // namespace feedline::perf
