#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

#include "base/buffer_pool.h"
#include "feedline/tensor.h"

namespace feedline {

/// Memory for one output of one batch. The first sample to arrive sets aside a block for the whole
/// batch, and every sample of its shape is written straight into its row, so that stacking needs no
/// copy and operators need no shape inference. Other samples get memory of their own. Thread-safe.
class Column {
 public:
  /// Pass `rows` = 0 for an output known to be ragged: no block is set aside.
  Column(BufferPool& pool, std::size_t rows) : pool_(pool), rows_(rows) {}

  Tensor allocate(std::size_t row, DType dtype, const Shape& shape, std::string_view layout) {
    // One huge sample in a ragged batch must not reserve more than the machine has.
    constexpr std::size_t kLargestBlock = std::size_t{4} << 30;
    const std::size_t bytes = shape.elements() * size_of(dtype);
    if (row < rows_ && bytes <= kLargestBlock / rows_) {
      const std::lock_guard lock(mutex_);
      if (block_.data() == nullptr) block_ = Tensor(pool_.acquire(bytes * rows_), dtype, shape);
      if (block_.dtype() == dtype && block_.shape() == shape) {
        return {{block_.storage(), block_.data() + row * bytes}, dtype, shape, std::string(layout)};
      }
    }
    return {pool_.acquire(bytes), dtype, shape, std::string(layout)};
  }

  /// Copies a sample in host memory to its row.
  Tensor copy(std::size_t row, const TensorView& sample, std::string_view layout = {}) {
    Tensor placed = allocate(row, sample.dtype, sample.shape, layout);
    std::copy_n(static_cast<const std::byte*>(sample.data), sample.bytes(), placed.data());
    return placed;
  }

 private:
  BufferPool& pool_;
  const std::size_t rows_;
  std::mutex mutex_;
  /// A tensor for the first row. Its storage is the whole block.
  Tensor block_;
};

}  // namespace feedline
