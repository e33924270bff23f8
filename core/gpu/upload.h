#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "feedline/tensor.h"
#include "gpu/picture.h"

namespace feedline::gpu {

/// Takes one batch to the GPU. Any thread may use the staging while the samples run. Then one
/// thread calls decode(), add_output() for each output, and launch(); and after that, one calls
/// wait().
class Upload {
 public:
  /// A sample of an output: a picture, or else a finished tensor in host memory.
  struct Row {
    Tensor tensor;
    std::shared_ptr<const Picture> picture;
  };

  explicit Upload(Pool& pool) : staging_(pool) {}
  /// Waits for what it has queued, which uses its memory.
  ~Upload();

  Staging& staging() { return staging_; }

  /// Queues the decoding of the pictures that need it.
  void decode(std::span<const Picture* const> pictures);
  /// The samples side by side in device memory. They hold nothing until wait() has returned.
  std::vector<Tensor> add_output(std::span<const Row> rows);
  void launch();
  void wait() const;

 private:
  Device& device() const { return staging_.pool().device(); }

  Staging staging_;
  std::vector<std::shared_ptr<std::byte>> outputs_;
  std::vector<Drawing> drawings_;
  std::uint32_t tiles_ = 0;
  bool has_queued_ = false;
  std::optional<Fence> end_;
};

}  // namespace feedline::gpu
