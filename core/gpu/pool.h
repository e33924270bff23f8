#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "base/process.h"
#include "gpu/device.h"

namespace feedline::gpu {

class Pool;

/// Marks the work queued on a stream so far, so that it can be waited for. Must not outlive `pool`.
class Fence {
 public:
  Fence(Pool& pool, Stream stream);
  Fence(Fence&&) = default;
  ~Fence();

  bool passed() const { return event_->passed(); }
  void wait() const { event_->wait(); }
  void hold_up(Stream stream) const { event_->hold_up(stream); }

 private:
  Pool& pool_;
  std::unique_ptr<Event> event_;
};

/// Owns a device, and recycles its memory and events because allocating and freeing stall the GPU.
/// A buffer keeps the pool alive, and its last owner may free it on any thread. Thread-safe.
class Pool : public std::enable_shared_from_this<Pool> {
  struct Block {
    Memory memory;
    std::size_t capacity;
    std::byte* data;
    /// `users` are the streams that use a leased block. When it is returned, each gets a fence.
    std::vector<Stream> users;
    std::vector<Fence> fences;
    std::uint64_t idle_since = 0;
    /// The end of the latest refill, if the lease has had one.
    std::shared_ptr<const Fence> refilled;
  };
  using Blocks = std::list<Block>;

 public:
  /// A buffer's shared_ptr deleter. It lets any pointer into the buffer find the buffer's pool.
  class Lease {
   public:
    /// Returns null for memory that does not come from a pool.
    static const Lease* of(const std::shared_ptr<std::byte>& data) {
      return std::get_deleter<Lease>(data);
    }
    Lease(std::shared_ptr<Pool> pool, Blocks::iterator block)
        : pool_(std::move(pool)), block_(block) {}

    /// Throws Error in a forked child, where CUDA does not work.
    Pool& pool() const;
    int device_id() const { return pool_->device_->id(); }
    /// What the stream does from now on sees the latest refill, and reuse waits for it.
    void add_user(Stream stream) const;
    /// Queues a copy into the buffer, between what its users have queued and what they will.
    /// Returns the stream that reads `from`. It waits only if the buffer has no user yet.
    Stream refill(std::byte* to, const std::byte* from, std::size_t bytes) const;
    bool is_refilled() const;
    /// Sleeps until the latest refill, if there is one, has ended.
    void wait_for_refill() const;
    void operator()(std::byte* /*data*/) const noexcept;

   private:
    std::shared_ptr<Pool> pool_;
    Blocks::iterator block_;
  };

  explicit Pool(std::unique_ptr<Device> device) : device_(std::move(device)) {}
  ~Pool() { close(); }

  Device& device() const { return *device_; }
  /// Returns memory that no stream is using, and may block if the GPU has fallen far behind. Before
  /// releasing it, the caller must wait for any work on it in the pool's own stream.
  std::shared_ptr<std::byte> acquire(Memory memory, std::size_t bytes);
  /// Waits for the work queued so far on the device's own stream.
  void synchronize() { Fence(*this, device_->stream()).wait(); }

  /// Call once per batch. Frees the blocks that have been idle for kMaxIdleBatches.
  void trim();
  /// Frees the idle blocks. From then on, blocks are freed as soon as they are returned.
  void close() noexcept;

 private:
  friend class Fence;

  Blocks reuse(Memory memory, std::size_t capacity);
  Blocks allocate(Memory memory, std::size_t capacity);
  void take_back(Blocks::iterator block) noexcept;
  void free_idle() noexcept;
  void free(Blocks blocks) noexcept;

  const ProcessTag tag_;
  const std::unique_ptr<Device> device_;
  std::mutex events_mutex_;
  std::vector<std::unique_ptr<Event>> spare_events_;

  std::mutex mutex_;
  Blocks leased_;
  /// Ordered by when they were returned, oldest first.
  Blocks idle_;
  std::uint64_t batches_ = 0;
  bool closed_ = false;
};

}  // namespace feedline::gpu
