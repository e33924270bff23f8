#pragma once

#include <chrono>
#include <cstdint>

// Linking this replaces the program's pthread mutex functions, so that the engine is measured as it
// ships. It cannot see the locks inside malloc and the kernel.
namespace feedline::perf {

/// Of all threads and all mutexes together.
struct LockTotals {
  std::int64_t taken = 0;
  /// How often the mutex was someone else's.
  std::int64_t contended = 0;
  /// With any mutex held. Each reading of the clock adds its own cost.
  std::chrono::nanoseconds held{};
};

/// Probing slows every lock, and is off until this is called.
void start_probing_locks();
LockTotals stop_probing_locks();

}  // namespace feedline::perf
