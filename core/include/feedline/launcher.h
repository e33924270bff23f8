#pragma once

#include <sys/types.h>

#include "feedline/export.h"

namespace feedline {

/// Starts worker processes. A language binding implements it to start them its runtime's way.
/// Called only on the thread that starts or closes the pool.
class FEEDLINE_EXPORT Launcher {
 public:
  virtual ~Launcher() = default;

  /// Whether a worker begins as a copy of this process, which is refused once CUDA is initialised.
  virtual bool forks() const = 0;
  /// Starts a child process that serves on a duplicate of `socket`, and returns its id. The caller
  /// keeps `socket`.
  virtual pid_t launch(int socket) = 0;
  /// Collects a child that has exited, unless something else in the program does.
  virtual void reap(pid_t pid) noexcept;
};

}  // namespace feedline
