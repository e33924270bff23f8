#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>

#include "history/workload.h"

namespace feedline::conformance::soak {

/// The epochs in a job. Faults come in the first half, so it cannot finish on prefetched batches.
inline constexpr std::int64_t kEpochs = 4;

enum class Fault : std::uint8_t {
  kWorkerKilled,
  kWorkerStopped,  ///< The job is then closed, or killed, with the worker still stopped.
  kJobKilled,
};
constexpr auto names(Fault) { return std::array{"worker killed", "worker stopped", "job killed"}; }

/// Determines everything that one run does, apart from the machine's timing.
struct Plan {
  bool through_python = false;
  Workload workload;
  std::int64_t steps_per_checkpoint = 1;
  Fault fault = Fault::kJobKilled;
  int signal = 0;
  /// The index of the worker to signal, among those of all ranks, modulo their number.
  std::size_t victim = 0;
  /// The job makes this many calls, sends one more, and meets the fault `delay` later.
  std::int64_t calls_before = 0;
  std::chrono::microseconds delay{};
  /// Whether a job that lost a worker restarts in a new process, instead of reopening in its own.
  bool new_process = false;
};

/// One seed in `python_every` goes through Python, or none if that is 0.
Plan draw_plan(std::uint64_t seed, std::uint64_t python_every);

/// Such as "SIGKILL".
std::string signal_name(int signal);

}  // namespace feedline::conformance::soak
