#pragma once

#include <cstddef>
#include <memory>

namespace feedline {

/// Uninitialised memory, aligned for any vector unit, outside any pool.
std::shared_ptr<std::byte> allocate_bytes(std::size_t bytes);

/// The same, for a loop that holds each block until it has the next. While any large block of a
/// size is held, the last of that size to be let go is kept for this thread to use again.
std::shared_ptr<std::byte> allocate_again(std::size_t bytes);

/// What a pool sets aside for at least 4 bytes. Four sizes per doubling waste at most a fifth.
std::size_t size_class(std::size_t bytes);

/// Recycles large buffers, so that the steady state takes no page faults. A buffer comes back when
/// its last owner lets go, on whichever thread, and may outlive the pool. The pool is unbounded: a
/// user who holds every batch costs memory, never a deadlock. Thread-safe.
class BufferPool {
 public:
  BufferPool();

  std::shared_ptr<std::byte> acquire(std::size_t bytes);
  /// Call once per batch. Frees the buffers that have lain unused for many batches.
  void trim();

 private:
  struct Shelves;
  std::shared_ptr<Shelves> shelves_;
};

}  // namespace feedline
