#include "gpu/pool.h"

#include <algorithm>
#include <exception>
#include <span>
#include <utility>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "gpu/failure.h"

namespace feedline::gpu {
namespace {

constexpr std::size_t kSmallestBlock = 4096;
/// A training loop that never synchronises runs far ahead of its GPU, and would allocate a buffer
/// for each step that it is ahead. Once this many buffers await the GPU, acquire() waits for one.
constexpr int kMostBusy = 3;
constexpr std::uint64_t kMaxIdleBatches = 1024;

}  // namespace

Fence::Fence(Pool& pool, Stream stream) : pool_(pool) {
  {
    const std::lock_guard lock(pool.events_mutex_);
    if (!pool.spare_events_.empty()) {
      event_ = std::move(pool.spare_events_.back());
      pool.spare_events_.pop_back();
    }
  }
  if (!event_) event_ = pool.device_->create_event();
  event_->record(stream);
}

Fence::~Fence() {
  if (!event_) return;
  const std::lock_guard lock(pool_.events_mutex_);
  pool_.spare_events_.push_back(std::move(event_));
}

Pool& Pool::Lease::pool() const {
  if (pool_->tag_.inherited()) {
    fail("a forked process cannot use a GPU tensor; copy it to the host before forking");
  }
  return *pool_;
}

void Pool::Lease::add_user(Stream stream) const {
  const std::lock_guard lock(pool().mutex_);
  if (std::ranges::count(block_->users, stream) > 0) return;
  if (block_->refilled) block_->refilled->hold_up(stream);
  block_->users.push_back(stream);
}

// On the device's own stream, the copy would keep the next uploads waiting for the training step.
Stream Pool::Lease::refill(std::byte* to, const std::byte* from, std::size_t bytes) const {
  std::unique_lock lock(pool().mutex_);
  const std::span users(block_->users);
  const bool is_used = !users.empty();
  const Stream writer = is_used ? users.front() : pool_->device_->stream();
  const auto others = users.subspan(is_used ? 1 : 0);
  for (const Stream other : others) Fence(*pool_, other).hold_up(writer);
  pool_->device_->copy(to, from, bytes, writer);
  const auto end = block_->refilled = std::make_shared<const Fence>(*pool_, writer);
  for (const Stream other : others) end->hold_up(other);
  lock.unlock();
  if (!is_used) end->wait();
  return writer;
}

bool Pool::Lease::is_refilled() const {
  const std::lock_guard lock(pool().mutex_);
  return block_->refilled != nullptr;
}

void Pool::Lease::wait_for_refill() const {
  std::unique_lock lock(pool().mutex_);
  const std::shared_ptr<const Fence> end = block_->refilled;
  lock.unlock();
  if (end) end->wait();
}

void Pool::Lease::operator()(std::byte* /*data*/) const noexcept {
  if (!pool_->tag_.inherited()) return pool_->take_back(block_);
  // The pool's destructor would call CUDA too.
  [[maybe_unused]] const auto* leaked = new (std::nothrow) std::shared_ptr<Pool>(pool_);
}

std::shared_ptr<std::byte> Pool::acquire(Memory memory, std::size_t bytes) {
  const std::size_t capacity = size_class(std::max(bytes, kSmallestBlock));
  Blocks found = reuse(memory, capacity);
  if (found.empty()) found = allocate(memory, capacity);
  const auto block = found.begin();
  for (const Fence& fence : block->fences) fence.wait();
  block->fences.clear();
  {
    const std::lock_guard lock(mutex_);
    leased_.splice(leased_.end(), found);
  }
  return {block->data, Lease(shared_from_this(), block)};
}

/// Takes the newest free block, so that surplus ones age out. If kMostBusy or more fit but all are
/// still in use by the GPU, takes the oldest. Otherwise returns none.
Pool::Blocks Pool::reuse(Memory memory, std::size_t capacity) {
  const std::lock_guard lock(mutex_);
  auto chosen = idle_.end();
  int busy = 0;
  for (auto block = idle_.end(); block != idle_.begin();) {
    --block;
    if (block->memory != memory || block->capacity < capacity || block->capacity > 2 * capacity) {
      continue;
    }
    const bool is_free = std::ranges::all_of(block->fences, &Fence::passed);
    if (is_free || ++busy >= kMostBusy) chosen = block;
    if (is_free) break;
  }
  Blocks found;
  if (chosen != idle_.end()) found.splice(found.end(), idle_, chosen);
  return found;
}

Pool::Blocks Pool::allocate(Memory memory, std::size_t capacity) {
  std::byte* data = device_->allocate(memory, capacity);
  if (data == nullptr) {
    free_idle();
    data = device_->allocate(memory, capacity);
  }
  if (data == nullptr) {
    fail_device(
        "out of memory: cannot allocate {:.1f} MiB of {} for GPU {}; lower `batch_size` or "
        "`prefetch_queue_depth`, hold fewer batches, or leave feedline more of the memory",
        static_cast<double>(capacity) / (1 << 20),
        memory == Memory::kDevice ? "device memory" : "pinned host memory", device_->id());
  }
  Blocks fresh;
  fresh.push_back({memory, capacity, data});
  return fresh;
}

void Pool::take_back(Blocks::iterator block) noexcept {
  block->refilled.reset();
  bool fenced = true;
  try {
    for (const Stream stream : std::exchange(block->users, {})) {
      block->fences.emplace_back(*this, stream);
    }
  } catch (const std::exception&) {
    fenced = false;  // CUDA may have shut down. Freeing is safe, as it waits for the whole device.
  }
  Blocks unwanted;
  {
    const std::lock_guard lock(mutex_);
    block->idle_since = batches_;
    Blocks& home = fenced && !closed_ ? idle_ : unwanted;
    home.splice(home.end(), leased_, block);
  }
  free(std::move(unwanted));
}

void Pool::trim() {
  Blocks stale;
  {
    const std::lock_guard lock(mutex_);
    ++batches_;
    while (!idle_.empty() && idle_.front().idle_since + kMaxIdleBatches < batches_) {
      stale.splice(stale.end(), idle_, idle_.begin());
    }
  }
  free(std::move(stale));
}

void Pool::close() noexcept {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  free_idle();
}

void Pool::free_idle() noexcept {
  std::unique_lock lock(mutex_);
  Blocks idle = std::exchange(idle_, {});
  lock.unlock();
  free(std::move(idle));
}

void Pool::free(Blocks blocks) noexcept {
  for (; !blocks.empty(); blocks.pop_front())
    device_->free(blocks.front().memory, blocks.front().data);
}

}  // namespace feedline::gpu
