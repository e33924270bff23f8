#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>

#include "history/workload.h"

namespace feedline::conformance::soak {

/// A job's length. Faults strike in its first half, so that it cannot end on prefetched batches.
inline constexpr std::int64_t kEpochs = 4;

enum class Fault : std::uint8_t {
  kWorkerKilled,
  kWorkerStopped,  ///< The job is then closed, or killed, with the worker still stopped.
  kJobKilled,
};
constexpr auto names(Fault) { return std::array{"worker killed", "worker stopped", "job killed"}; }

/// All that one run does, but for the timing that the machine adds.
struct Plan {
  bool through_python = false;
  Workload workload;
  std::int64_t steps_per_checkpoint = 1;
  Fault fault = Fault::kJobKilled;
  int signal = 0;
  /// Which worker, of all the ranks', modulo their number.
  std::size_t victim = 0;
  /// The fault comes `delay` after the job has sent this many other calls and then one more.
  std::int64_t calls_before = 0;
  std::chrono::microseconds delay{};
  /// Whether a job that has lost a worker is killed, and not closed and reopened in its process.
  bool new_process = false;
};

/// One seed in `python_every` goes through Python, or none if that is 0.
Plan draw_plan(std::uint64_t seed, std::uint64_t python_every);

/// Such as "SIGKILL".
std::string signal_name(int signal);

}  // namespace feedline::conformance::soak
