#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/workers/channel.h"

namespace feedline {

/// A reply being written, straight into the shared memory from which the pool will read it.
class ReplyWriter {
 public:
  /// Copies bytes to the end of the reply, at a multiple of `alignment`, and returns where.
  std::size_t append(const void* data, std::size_t bytes, std::size_t alignment = 1);

  /// Says how far the request has got, for Receiver::describe. It starts at zero.
  void set_step(std::size_t step) { step_.store(step, std::memory_order_relaxed); }

 private:
  explicit ReplyWriter(SharedStep& step) : step_(step) {}
  friend void serve(int, const std::function<void(std::string_view, ReplyWriter&)>&);
  void begin(std::size_t chunk);
  void retire(std::size_t chunk);
  void grow(std::size_t bytes);
  void send(int socket, bool failed, std::chrono::nanoseconds time);

  SharedStep& step_;
  std::vector<std::unique_ptr<Mapping>> chunks_;
  std::size_t chunk_ = 0;
  std::size_t size_ = 0;
  /// New chunks are as large as any before, so that few must grow. Untouched pages cost nothing.
  std::size_t capacity_ = std::size_t{1} << 20;
  /// The current chunk's memory, if the pool has not mapped it yet.
  Descriptor unsent_;
};

/// The body of a worker process: answers requests until the pool closes. What `handler` throws
/// becomes the reply. If the pool's process dies this one exits at once, even in mid-request.
void serve(int socket, const std::function<void(std::string_view, ReplyWriter&)>& handler);

}  // namespace feedline
