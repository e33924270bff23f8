#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "feedline/tensor.h"
#include "gpu/staging.h"

namespace feedline::gpu {

struct JpegRegion;
struct Picture;

/// Takes one batch to the GPU. Any thread may use the staging while the samples run. Then one
/// thread calls add_output() for each output and decode(). One then calls launch(), and one wait().
class Upload {
 public:
  using Clock = std::chrono::steady_clock;

  /// A sample of an output: a picture, or else a finished tensor in host memory.
  struct Row {
    Tensor tensor;
    std::shared_ptr<const Picture> picture;
  };

  /// The arguments are the staging's.
  Upload(Pool& pool, std::size_t pictures, int decoder_share);
  /// Waits for what it has queued, which uses its memory.
  ~Upload();

  Staging& staging() { return staging_; }

  /// Returns the samples, side by side in device memory. They are filled once wait() returns.
  std::vector<Tensor> add_output(std::span<const Row> rows);
  /// Queues the GPU's decoding. If it returns false, decode_refused() must come before launch().
  bool decode();
  /// Decodes on the CPU what the GPU refused. Any number of threads may share the work, and it
  /// returns true to the one that finishes it.
  bool decode_refused();
  void launch();
  void wait() const;

  /// How many images the GPU decodes.
  std::int64_t decoded() const { return decoded_; }
  /// When the CPU had done its part.
  Clock::time_point samples_done() const { return samples_done_; }

 private:
  /// A picture, and the row of an output that it is to be drawn in.
  struct Placed {
    std::shared_ptr<const Picture> picture;
    std::byte* target;
  };

  Device& device() const { return staging_.pool().device(); }
  void offer(std::span<const JpegRegion> regions);
  void draw();

  Staging staging_;
  std::vector<std::shared_ptr<std::byte>> outputs_;
  std::vector<Placed> pictures_;
  Clock::time_point samples_done_;
  std::int64_t decoded_ = 0;
  std::vector<JpegRegion> refused_;
  std::atomic<std::size_t> refused_started_{0}, refused_finished_{0};
  std::once_flag has_failed_;
  std::exception_ptr failure_;
  bool has_queued_ = false;
  std::optional<Fence> end_;
};

}  // namespace feedline::gpu
