#pragma once

#include <cstddef>
#include <memory>

namespace feedline {

/// Asks for huge pages if the block is large, so that its first use takes a page fault per 2 MiB
/// instead of per 4 KiB.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Allocates uninitialised memory, aligned for any vector unit, without using a pool.
std::shared_ptr<std::byte> allocate_bytes(std::size_t bytes);

/// Like allocate_bytes(), for a loop that holds each block until it has the next. While a large
/// block is in use, the last one freed of its size is cached for this thread's next call.
std::shared_ptr<std::byte> allocate_again(std::size_t bytes);

/// Rounds `bytes` (at least 4) up to one of four sizes per doubling, which wastes at most a fifth.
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
  struct FreeLists;
  std::shared_ptr<FreeLists> lists_;
};

}  // namespace feedline
