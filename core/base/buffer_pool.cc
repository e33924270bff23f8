#include "base/buffer_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "base/process.h"

namespace feedline {
namespace {

constexpr std::size_t kAlignment = 64;
/// Below this, malloc's per-thread caches beat a shared pool.
constexpr std::size_t kSmallestPooled = std::size_t{32} << 10;
constexpr std::uint64_t kMaxIdleBatches = 16;

/// A block of this size always contains a whole huge page, however it is aligned.
constexpr std::size_t kSmallestHuge = std::size_t{4} << 20;

struct Free {
  void operator()(std::byte* memory) const { std::free(memory); }
};
using Block = std::unique_ptr<std::byte, Free>;

Block allocate_block(std::size_t bytes) {
  void* memory = nullptr;
  // Scalars are many, and malloc is faster for them than an aligned allocation.
  if (bytes <= alignof(std::max_align_t)) {
    memory = std::malloc(alignof(std::max_align_t));
  } else {
    memory = std::aligned_alloc(kAlignment, round_up(bytes, kAlignment));
  }
  if (memory == nullptr) fail("out of memory: cannot allocate {} bytes", bytes);
  prefer_huge_pages(memory, bytes);
  return Block(static_cast<std::byte*>(memory));
}

/// Caches at most one block. It takes no lock, so a forked child may use it.
class Spare {
 public:
  Spare() = default;
  ~Spare() { exchange({}); }
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;

  Block exchange(Block block) { return Block(block_.exchange(block.release())); }

 private:
  std::atomic<std::byte*> block_{nullptr};
};

}  // namespace

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (bytes < kSmallestHuge) return;
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(memory) % getpagesize();
  madvise(static_cast<std::byte*>(memory) - lead, lead + bytes, MADV_HUGEPAGE);
}

std::shared_ptr<std::byte> allocate_bytes(std::size_t bytes) { return allocate_block(bytes); }

std::shared_ptr<std::byte> allocate_again(std::size_t bytes) {
  if (bytes < kSmallestHuge) return allocate_bytes(bytes);
  thread_local std::map<std::size_t, std::weak_ptr<Spare>> spares;
  const std::size_t capacity = size_class(bytes);
  std::shared_ptr<Spare> spare = spares[capacity].lock();
  if (!spare) spares[capacity] = spare = std::make_shared<Spare>();
  Block block = spare->exchange({});
  if (!block) block = allocate_block(capacity);
  return {block.release(), [spare](std::byte* data) { spare->exchange(Block(data)); }};
}

std::size_t size_class(std::size_t bytes) { return round_up(bytes, std::bit_floor(bytes) / 4); }

struct BufferPool::FreeLists {
  struct Idle {
    Block block;
    std::uint64_t since;
  };

  std::mutex mutex;
  /// Idle blocks by capacity. The last of a list is the most recently used, and is reused first.
  std::map<std::size_t, std::deque<Idle>> idle;
  std::uint64_t batches = 0;
};

BufferPool::BufferPool() : lists_(std::make_shared<FreeLists>()) {}

std::shared_ptr<std::byte> BufferPool::acquire(std::size_t bytes) {
  if (bytes < kSmallestPooled) return allocate_bytes(bytes);
  const std::size_t capacity = size_class(bytes);
  Block block;
  {
    const std::lock_guard lock(lists_->mutex);
    if (auto& list = lists_->idle[capacity]; !list.empty()) {
      block = std::move(list.back().block);
      list.pop_back();
    }
  }
  if (!block) block = allocate_block(capacity);

  auto give_back = [pool = std::weak_ptr(lists_), capacity, tag = ProcessTag()](std::byte* data) {
    Block returned(data);
    if (tag.inherited()) return;
    if (const auto lists = pool.lock()) {
      const std::lock_guard lock(lists->mutex);
      lists->idle[capacity].push_back({std::move(returned), lists->batches});
    }
  };
  return {block.release(), std::move(give_back)};
}

void BufferPool::trim() {
  std::vector<Block> stale;  // Freed after the lock is dropped.
  const std::lock_guard lock(lists_->mutex);
  ++lists_->batches;
  for (auto& [capacity, list] : lists_->idle) {
    while (!list.empty() && list.front().since + kMaxIdleBatches < lists_->batches) {
      stale.push_back(std::move(list.front().block));
      list.pop_front();
    }
  }
}

}  // namespace feedline
