#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "feedline/pipeline.h"

namespace feedline {

/// Where callers of a pipeline wait, in slices that go through Hooks::around_wait. Thread-safe.
class Monitor {
 public:
  explicit Monitor(const Hooks& hooks) : hooks_(hooks) {}

  /// Runs `work`, which may take long and calls no callback, as a wait.
  void block_on(const std::function<void()>& work) const {
    hooks_.around_wait ? hooks_.around_wait(work) : work();
  }

  /// Returns once `condition`, which runs under the lock, has returned true.
  void wait_until(const std::function<bool()>& condition) {
    bool met = false;
    update_quietly([&] { met = condition(); });
    while (!met) {
      block_on([&] {
        std::unique_lock lock(mutex_);
        met = changed_.wait_for(lock, std::chrono::milliseconds(50), condition);
      });
    }
  }

  /// Runs `change` under the lock, then has the waiters look again.
  template <typename Change>
  void update(const Change& change) {
    update_quietly(change);
    changed_.notify_all();
  }

 private:
  template <typename Change>
  void update_quietly(const Change& change) {
    const std::lock_guard lock(mutex_);
    change();
  }

  const Hooks& hooks_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace feedline
