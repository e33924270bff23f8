#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "gpu/pool.h"

namespace feedline::gpu {

/// The working memory of one batch, handed out in pieces and given back whole. Its chunks are few
/// and of one size, so ragged samples cost no allocation and few copies. Thread-safe.
class Staging {
 public:
  /// Pinned memory to fill, and where send() will put it.
  struct Parcel {
    std::byte* host;
    std::byte* device;
  };

  explicit Staging(Pool& pool) : pool_(pool) {}

  Pool& pool() const { return pool_; }

  Parcel parcel(std::size_t bytes) { return take(parcels_, bytes); }
  std::byte* pinned(std::size_t bytes) { return take(pinned_, bytes).host; }
  std::byte* on_device(std::size_t bytes) { return take(on_device_, bytes).device; }

  /// Where `values` will be on the device.
  template <typename T>
  const T* pack(std::span<const T> values) {
    const Parcel place = parcel(values.size_bytes());
    std::uninitialized_copy(values.begin(), values.end(), reinterpret_cast<T*>(place.host));
    return reinterpret_cast<const T*>(place.device);
  }

  /// Queues the copying of every parcel. Call it once, when they are all filled.
  void send();

 private:
  struct Chunk {
    std::shared_ptr<std::byte> host, device;
    std::size_t capacity = 0;
    std::size_t used = 0;
  };
  struct Arena {
    bool has_host, has_device;
    std::vector<Chunk> chunks;
  };

  Parcel take(Arena& arena, std::size_t bytes);

  Pool& pool_;
  std::mutex mutex_;
  Arena parcels_{true, true}, pinned_{true, false}, on_device_{false, true};
};

}  // namespace feedline::gpu
