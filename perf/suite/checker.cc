// How long the checker takes over a job's history, and how much memory it needs.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <istream>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>
#include <streambuf>

#include "checker/checker.h"
#include "history/history.h"
#include "history/json.h"
#include "suite/case.h"

namespace feedline::conformance {
namespace {

constexpr int kRanks = 8;
constexpr int kEpochs = 3;
constexpr std::int64_t kBatchSize = 32;

/// The history of a shuffled job that marks no padding, made a rank's epoch at a time and off any
/// clock that `state` keeps, so that its text does not count as the checker's memory.
class JobHistory final : public std::streambuf {
 public:
  JobHistory(std::int64_t size, benchmark::State* state) : size_(size), state_(state) {}

 private:
  int_type underflow() override {
    if (state_) state_->PauseTiming();
    text_.clear();
    if (part_ == 0) write_opening();
    if (part_ < kEpochs * kRanks) write_share(part_ / kRanks, part_ % kRanks);
    if (++part_ == kEpochs * kRanks) text_ += encode(Event{});
    setg(text_.data(), text_.data(), text_.data() + text_.size());
    if (state_) state_->ResumeTiming();
    return text_.empty() ? traits_type::eof() : traits_type::to_int_type(text_[0]);
  }

  void write_opening() {
    text_ += encode(Header{.history = kFormatVersion,
                           .promises = {Promise::kPartition, Promise::kSteps, Promise::kShuffle}});
    for (int rank = 0; rank < kRanks; ++rank) {
      const Workload workload{
          .size = size_, .identity = Identity::kIds, .rank = rank, .ranks = kRanks};
      text_ += encode(Event{{Call::kOpen, rank, workload}});
    }
  }

  void write_share(int epoch, int rank) {
    const std::int64_t share = (size_ + kRanks - 1) / kRanks;
    if (rank == 0) {
      order_.resize(size_);
      std::iota(order_.begin(), order_.end(), 0);
      std::shuffle(order_.begin(), order_.end(), std::mt19937(epoch));
    }
    for (std::int64_t first = 0; first < share; first += kBatchSize) {
      Ids ids;
      for (std::int64_t row = first; row < std::min(first + kBatchSize, share); ++row) {
        ids.push_back(order_[(row * kRanks + rank) % size_]);
      }
      text_ += encode(Event{{Call::kNext, rank}, {.batches = {{.ids = std::move(ids)}}}});
    }
    text_ += encode(Event{{Call::kNext, rank}, {Outcome::kStop}});
    text_ += encode(Event{{Call::kReset, rank}});
  }

  std::int64_t size_;
  benchmark::State* state_;
  int part_ = 0;
  std::vector<std::int32_t> order_;
  std::string text_;
};

void find_the_padding(std::istream& history) {
  const auto anomalies = judge(history);
  if (anomalies.size() != 1 || anomalies[0].kind != "padding-counted") {
    throw std::runtime_error("the checker did not find just the padding");
  }
}

perf::Step judging_a_small_job() {
  constexpr std::int64_t kSize = 1'281;
  JobHistory job(kSize, nullptr);
  std::ostringstream text;
  text << &job;
  return [text = text.str()] {
    std::istringstream history(text);
    find_the_padding(history);
    return kEpochs * kSize;
  };
}

void checker_at_scale(benchmark::State& state) {
  while (state.KeepRunning()) {
    JobHistory text(state.range(0), &state);
    std::istream history(&text);
    find_the_padding(history);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  // The process's, so sizes run from small to large.
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
  state.SetItemsProcessed(state.iterations() * kEpochs * state.range(0));
}

// ImageNet's training set, and three and ten times as much.
BENCHMARK(checker_at_scale)
    ->Arg(1'281'167)
    ->Arg(3'843'501)
    ->Arg(12'811'670)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace feedline::conformance

std::vector<feedline::perf::Case> feedline::perf::checker_cases() {
  return {{"checker", conformance::judging_a_small_job}};
}
