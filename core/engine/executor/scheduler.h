#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/threads.h"
#include "engine/executor/job.h"

namespace feedline {

/// The engine's threads. All work on the oldest job that has samples left, and move on to the next
/// without waiting for each other. The lock is taken per job, never per sample. Thread-safe.
class Scheduler {
 public:
  explicit Scheduler(std::size_t threads);
  /// Waits for the samples that are running, unless their storage hangs, and drops the rest.
  ~Scheduler() { stop(); }
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// Lower `sequence` numbers go first. `finished` runs on one of the threads.
  void submit(std::uint64_t sequence, std::shared_ptr<Job> job, std::function<void()> finished,
              std::size_t stage = 0);
  /// Returns once no job is queued or running.
  void drain();

 private:
  struct Task {
    std::shared_ptr<Job> job;
    std::function<void()> finished;
    std::size_t stage = 0;
  };

  void serve();
  void stop();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable idle_;
  std::map<std::uint64_t, Task> tasks_;
  std::size_t working_ = 0;
  bool stopping_ = false;
  Threads threads_;
};

}  // namespace feedline
