#pragma once

#include <cstddef>
#include <cstdio>
#include <vector>

#include "history/history.h"

namespace feedline::conformance {

/// Forked workers that take tasks in turn, one each at a time, and end with this object.
class Pool {
 public:
  Pool(const Workload& workload, int workers);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  std::vector<int> pids() const;
  std::size_t pending() const { return submitted_ - collected_; }
  bool has_room() const { return pending() < workers_.size(); }

  /// `task` has the form that load() takes. Requires has_room().
  void submit(const Event& task);
  /// Whether collect() would not have to wait.
  bool has_result() const;
  /// Waits for the reply to the oldest pending task. Requires pending() > 0.
  Reply collect();

 private:
  struct Worker {
    int pid;
    std::FILE* socket;
  };

  const Worker& worker_of(std::size_t task) const { return workers_[task % workers_.size()]; }

  std::vector<Worker> workers_;
  std::size_t submitted_ = 0;
  std::size_t collected_ = 0;
};

/// Forks a process that does nothing, and ends with this one.
void start_helper();

}  // namespace feedline::conformance
