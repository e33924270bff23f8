#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace feedline {

/// A mutex and a condition variable whose waits go through Hooks::around_wait, 50 ms at a time, so
/// that a language binding can handle signals. Thread-safe. The hook must outlive it.
class Monitor {
 public:
  using AroundWait = std::function<void(const std::function<void()>&)>;
  explicit Monitor(const AroundWait& around_wait) : around_wait_(around_wait) {}

  /// Runs `work`, which may take long and calls no callback, as a wait.
  void block_on(const std::function<void()>& work) const {
    around_wait_ ? around_wait_(work) : work();
  }

  /// Returns once `condition`, which runs under the lock, has returned true.
  void wait_until(const std::function<bool()>& condition) {
    if (const std::lock_guard lock(mutex_); condition()) return;
    while (!wait_once(condition)) continue;
  }

  /// Likewise, but returns false if that takes over 50 ms.
  bool wait_once(const std::function<bool()>& condition) {
    bool met = false;
    block_on([&] {
      std::unique_lock lock(mutex_);
      met = changed_.wait_for(lock, std::chrono::milliseconds(50), condition);
    });
    return met;
  }

  /// Runs `change` under the lock, then has the waiters check their conditions again.
  template <typename Change>
  void update(const Change& change) {
    std::unique_lock lock(mutex_);
    change();
    lock.unlock();
    changed_.notify_all();
  }

 private:
  const AroundWait& around_wait_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace feedline
