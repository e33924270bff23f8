#include "scaling/lock_probe.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "scaling/cpu_time.h"

namespace feedline::perf {
namespace {

std::atomic<bool> probing{false};
std::atomic<std::int64_t> locks_taken{0}, locks_contended{0}, nanoseconds_held{0};

/// The time for which one thread holds any mutex. The wall clock is quick to read, but runs on if
/// the thread loses its core. So the thread's own clock, read outside the lock, caps it.
class Holding {
 public:
  void before_lock() {
    if (depth_ > 0) return;
    timed_ = probing;
    if (timed_) cpu_before_ = cpu_time(CLOCK_THREAD_CPUTIME_ID);
  }
  void after_lock() {
    if (probing) ++locks_taken;
    if (depth_++ == 0 && timed_) since_ = std::chrono::steady_clock::now();
  }
  void before_unlock() {
    // A lock that came from pthread_mutex_trylock was never counted.
    if (depth_ > 0 && --depth_ == 0 && timed_) held_ = std::chrono::steady_clock::now() - since_;
  }
  void after_unlock() {
    if (depth_ > 0 || !std::exchange(timed_, false)) return;
    nanoseconds_held += std::min(held_, cpu_time(CLOCK_THREAD_CPUTIME_ID) - cpu_before_).count();
  }

 private:
  int depth_ = 0;
  bool timed_ = false;
  std::chrono::steady_clock::time_point since_;
  std::chrono::nanoseconds cpu_before_{}, held_{};
};

thread_local Holding holding;

/// The function that `replacement` hides.
template <typename Function>
Function* original(Function& /*replacement*/, const char* name) {
  // On x86-64 a condition variable's functions have an older version, which dlsym may prefer.
  void* function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  return reinterpret_cast<Function*>(function != nullptr ? function : dlsym(RTLD_NEXT, name));
}

template <typename Wait>
int wait_unlocked(const Wait& wait) {
  holding.before_unlock();
  holding.after_unlock();
  holding.before_lock();
  const int result = wait();
  holding.after_lock();
  return result;
}

}  // namespace

void start_probing_locks() {
  locks_taken = locks_contended = nanoseconds_held = 0;
  probing = true;
}

LockTotals stop_probing_locks() {
  probing = false;
  return {locks_taken, locks_contended, std::chrono::nanoseconds(nanoseconds_held)};
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static auto* const lock = original(pthread_mutex_lock, "pthread_mutex_lock");
  holding.before_lock();
  int result = pthread_mutex_trylock(mutex);
  if (result != 0) {
    ++locks_contended;
    result = lock(mutex);
  }
  if (result == 0) holding.after_lock();
  return result;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  static auto* const unlock = original(pthread_mutex_unlock, "pthread_mutex_unlock");
  holding.before_unlock();
  const int result = unlock(mutex);
  holding.after_unlock();
  return result;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  static auto* const wait = original(pthread_cond_wait, "pthread_cond_wait");
  return wait_unlocked([&] { return wait(condition, mutex); });
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  static auto* const wait = original(pthread_cond_clockwait, "pthread_cond_clockwait");
  return wait_unlocked([&] { return wait(condition, mutex, clock, deadline); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::perf
