#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "feedline/tensor.h"
#include "gpu/staging.h"

namespace feedline::gpu {

struct Picture;

/// Takes one batch to the GPU. Any thread may use the staging while the samples run. Then one
/// thread calls add_output() for each output and launch(), and after that one calls wait().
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

  /// Returns the samples, side by side in device memory. They are filled once wait() returns.
  std::vector<Tensor> add_output(std::span<const Row> rows);
  void launch();
  void wait() const;

 private:
  /// A picture, and the row of an output that it is to be drawn in.
  struct Placed {
    std::shared_ptr<const Picture> picture;
    std::byte* target;
  };

  Device& device() const { return staging_.pool().device(); }
  void decode();
  void draw();

  Staging staging_;
  std::vector<std::shared_ptr<std::byte>> outputs_;
  std::vector<Placed> pictures_;
  bool has_queued_ = false;
  std::optional<Fence> end_;
};

}  // namespace feedline::gpu
