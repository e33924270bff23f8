#include "soak/plan.h"

#include <csignal>
#include <cstring>
#include <initializer_list>
#include <random>

#include "scenarios/families.h"

namespace feedline::conformance::soak {
namespace {

/// The standard's distributions differ between libraries, and a seed must mean one plan anywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(bits_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool one_in(int count) { return between(1, count) == 1; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }

 private:
  std::mt19937_64 bits_;
};

Workload draw_workload(Dice& dice, bool through_python) {
  Workload workload{.shuffle = !dice.one_in(4),
                    .seed = dice.between(0, 1 << 20),
                    .draws = dice.among({Draws::kNone, Draws::kLoader}),
                    .resumable = true,
                    .batch_size = dice.between(1, 9),
                    .depth = dice.between(1, 4)};
  if (dice.one_in(4)) {
    workload = exact(workload);
    workload.ranks = dice.between(1, 4);
    workload.shuffle_all = workload.shuffle && dice.one_in(2);
  } else {
    workload.source = dice.among({SourceKind::kSample, SourceKind::kSample, SourceKind::kBatch});
    // The longest take a while to write, and outgrow a worker's first memory.
    workload.fields = {{Element::kInt64, {dice.among({4, 4, 500, 20'000})}, dice.one_in(2)}};
    workload.ranks = through_python ? 1 : dice.among({1, 1, 2});
    workload.workers = dice.between(1, through_python ? 2 : 4);
    workload.start = dice.among({Start::kFork, Start::kSpawn});
    workload.source_depth = dice.between(1, 3);
  }
  const auto step = static_cast<int>(workload.batch_size) * workload.ranks;
  const int most_steps = workload.fields[0].shape[0] > 1000 ? 3 : 8;
  workload.size = dice.between(2 * step, most_steps * step);
  if (workload.source == SourceKind::kBatch) workload.size -= workload.size % workload.batch_size;
  return workload;
}

}  // namespace

Plan draw_plan(std::uint64_t seed, std::uint64_t python_every) {
  Dice dice(seed);
  Plan plan{.through_python = python_every > 0 && seed % python_every == 0};
  const Workload& workload = plan.workload = draw_workload(dice, plan.through_python);
  plan.steps_per_checkpoint = dice.between(1, 5);
  if (workload.workers > 0) {
    using enum Fault;
    plan.fault = dice.among({kWorkerKilled, kWorkerKilled, kWorkerKilled, kWorkerKilled,
                             kWorkerKilled, kWorkerKilled, kWorkerStopped, kJobKilled});
  }
  plan.signal = plan.fault == Fault::kWorkerStopped
                    ? SIGSTOP
                    : dice.among({SIGKILL, SIGKILL, SIGTERM, SIGSEGV, SIGABRT, SIGBUS, SIGUSR1});
  plan.victim = static_cast<std::size_t>(dice.between(0, 999));
  // Half the job has at least this many calls. The first are special: workers are still starting.
  const std::int64_t rows = workload.batch_size * (workload.exact ? workload.ranks : 1);
  const auto calls = static_cast<int>(kEpochs / 2 * (workload.size / rows + 2) * workload.ranks);
  plan.calls_before = dice.between(0, dice.one_in(6) ? 2 : calls - 1);
  plan.delay = std::chrono::microseconds(dice.between(0, dice.among({0, 200, 2000})));
  plan.new_process = dice.one_in(2) || plan.fault == Fault::kJobKilled;
  return plan;
}

std::string signal_name(int signal) { return std::string("SIG") + sigabbrev_np(signal); }

}  // namespace feedline::conformance::soak
