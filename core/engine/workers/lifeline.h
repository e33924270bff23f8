#pragma once

#include <sys/types.h>

#include <array>

namespace feedline {

/// Has the kernel kill a process when this object, or the process that made it, ends in any way.
/// The victim need not cooperate: it may be stopped, or still importing its modules.
class Lifeline {
 public:
  explicit Lifeline(pid_t victim);
  ~Lifeline();
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;

 private:
  struct Registry;

  /// The two ends of a pipe. They are negative in a forked child.
  std::array<int, 2> ends_{-1, -1};
};

}  // namespace feedline
