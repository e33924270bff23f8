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

/// The end of what a stream holds now. Its pool must outlive it.
class Fence {
 public:
  Fence(Pool& pool, Stream stream);
  Fence(Fence&&) = default;
  ~Fence();

  bool passed() const { return event_->passed(); }
  void wait() const { event_->wait(); }

 private:
  Pool& pool_;
  std::unique_ptr<Event> event_;
};

/// Owns a device, and recycles its memory and events: allocating and freeing stall the whole GPU.
/// Buffers keep the pool alive, and come back on whichever thread lets go last. Thread-safe.
class Pool : public std::enable_shared_from_this<Pool> {
  struct Block {
    Memory memory;
    std::size_t capacity;
    std::byte* data;
    /// While it is out, the streams that use it; once it is back, where they stood.
    std::vector<Stream> users;
    std::vector<Fence> fences;
    std::uint64_t idle_since = 0;
  };
  using Blocks = std::list<Block>;

 public:
  /// The deleter of a buffer, through which every pointer into the buffer leads back here.
  class Lease {
   public:
    /// Null for memory that is not a pool's.
    static const Lease* of(const std::shared_ptr<std::byte>& data) {
      return std::get_deleter<Lease>(data);
    }
    Lease(std::shared_ptr<Pool> pool, Blocks::iterator block)
        : pool_(std::move(pool)), block_(block) {}

    /// Throws Error in a forked child, where CUDA does not work.
    Pool& pool() const;
    int device_id() const { return pool_->device_->id(); }
    void add_user(Stream stream) const;
    /// Returns once the streams that use the buffer have passed what they hold now.
    void await_users() const;
    void operator()(std::byte* /*data*/) const noexcept;

   private:
    std::shared_ptr<Pool> pool_;
    Blocks::iterator block_;
  };

  explicit Pool(std::unique_ptr<Device> device) : device_(std::move(device)) {}
  ~Pool() { close(); }

  Device& device() const { return *device_; }
  /// Memory that no stream is using. Work that the pool's own stream does on it must be waited for
  /// before it is let go. Waits if the users of such buffers have fallen far behind.
  std::shared_ptr<std::byte> acquire(Memory memory, std::size_t bytes);
  /// Returns once the device's own stream has passed what it holds now.
  void synchronize() { Fence(*this, device_->stream()).wait(); }

  /// Call once per batch. Frees what has lain unused for very many.
  void trim();
  /// Frees what is unused, and from now on whatever comes back.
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
  /// The longest idle first.
  Blocks idle_;
  std::uint64_t batches_ = 0;
  bool closed_ = false;
};

}  // namespace feedline::gpu
