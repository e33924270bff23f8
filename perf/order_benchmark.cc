// What the job's order costs to open, to resume and to look up. It fails if a target is missed.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "base/random.h"
#include "feedline/iterator.h"
#include "feedline/source.h"
#include "sampling/sequence.h"

namespace feedline {
namespace {

constexpr std::int64_t kHugeData = 10'000'000'000;
constexpr std::int64_t kRanks = 4096;
constexpr std::int64_t kWeightedData = 14'000'000;

bool all_met = true;

void report(std::string_view what, double value, std::string_view unit, double target) {
  all_met &= value < target;
  fmt::print("{:<64} {:>8.3f} {}{}\n", what, value, unit,
             value < target ? "" : fmt::format(", over the target of {}", target));
}

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

/// A rank's iterator over a source that gives each sample's index.
std::unique_ptr<Iterator> open_rank(std::int64_t samples, std::int64_t rank, std::int64_t ranks) {
  const SampleCallback give = [](const SampleInfo& info, SampleWriter& out) {
    out.add(0, TensorView::of(&info.idx_in_epoch, {}));
    return true;
  };
  const SourceOptions source{.order = Order{.rank = rank, .world_size = ranks}, .samples = samples};
  const auto pipeline = std::make_shared<Pipeline>(external_source({give}, source),
                                                   PipelineOptions{.batch_size = 64});
  return std::make_unique<Iterator>(std::vector{pipeline}, IteratorOptions{});
}

/// Each of the ranks in turn resumes from the state of a job that had far more.
void measure_resuming() {
  // Loads the code and starts the allocator, which are not the order's memory.
  open_rank(1000, 0, 1)->next();
  const double before = peak_megabytes();
  const auto saver = open_rank(kHugeData, 0, 1 << 24);
  saver->set_epoch(89);
  for (int step = 0; step < 8; ++step) saver->next();
  const std::vector<std::string> state = saver->checkpoints();

  std::vector<double> seconds;
  for (std::int64_t rank = 0; rank < kRanks; ++rank) {
    std::unique_ptr<Iterator> iterator;
    seconds.push_back(seconds_of([&] {
      iterator = open_rank(kHugeData, rank, kRanks);
      iterator->restore(state);
      iterator->next();
    }));
  }
  std::ranges::sort(seconds);
  fmt::print("10 billion samples on 4,096 ranks, restored 86% into epoch 89:\n");
  report("  opening, restoring and the first batch, median rank", seconds[kRanks / 2] * 1e3, "ms",
         10);
  report("  the same, 99.9th percentile", seconds[kRanks - kRanks / 1000] * 1e3, "ms", 10);
  report("  growth of the peak memory", peak_megabytes() - before, "MB", 1);
  report("  the state", static_cast<double>(state[0].size()) / 1e3, "KB", 1);
}

/// At random places, each of which depends on the last result, so that look-ups cannot overlap.
void measure_look_ups(std::string_view what, const Sequence& sequence) {
  constexpr int kCount = 1'000'000;
  std::int64_t sample = 0;
  const double seconds = seconds_of([&] {
    for (std::uint64_t i = 0; i < kCount; ++i) {
      const auto place = hash_of({i, static_cast<std::uint64_t>(sample)}) % sequence.facts().length;
      sample = sequence.sample_at(1, 89, static_cast<std::int64_t>(place));
    }
  });
  report(fmt::format("  a look-up {}", what), seconds / kCount * 1e6, "us", 1);
}

void measure_weights(std::string_view what, const auto& weight_of, double baseline) {
  std::vector<double> weights(kWeightedData);
  std::ranges::generate(weights,
                        [&, sample = std::uint64_t{0}]() mutable { return weight_of(sample++); });
  std::unique_ptr<Sequence> sequence;
  const double seconds = seconds_of(
      [&] { sequence = sequence_of({.weights = Weights(std::move(weights))}, kWeightedData); });
  fmt::print("14 million weights, {}:\n", what);
  report("  opening", seconds, "s", 2);
  report("  growth of the peak memory, with the weights themselves", peak_megabytes() - baseline,
         "MB", 300);
  measure_look_ups("in them", *sequence);
}

void measure_all() {
  measure_resuming();
  measure_look_ups("in them", *sequence_of({}, kHugeData));
  measure_look_ups("with a shorter epoch", *sequence_of({.epoch_size = 999'999'937}, kHugeData));
  std::vector<std::unique_ptr<Sequence>> sources(8);
  std::ranges::generate(sources, [] { return sequence_of({}, kHugeData / 8); });
  const Weights shares({1, 2, 3, 4, 5, 6, 7, 8});
  measure_look_ups("in a mixture of 8 sources",
                   *mixed_sequence(std::move(sources), shares, kHugeData));

  const double baseline = peak_megabytes();
  const auto of_its_class = [](std::uint64_t sample) {
    return 1.0 / (1 + hash_of({sample}) % 21'000);
  };
  measure_weights("of 21,000 classes in no order", of_its_class, baseline);
  measure_weights(
      "all different", [](std::uint64_t sample) { return Random(sample).uniform(); }, baseline);
}

}  // namespace
}  // namespace feedline

int main() try {
  feedline::measure_all();
  return feedline::all_met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
