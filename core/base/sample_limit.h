#pragma once

#include <cstdint>

#include "base/fail.h"
#include "feedline/types.h"

namespace feedline {

/// Enforces PipelineOptions::max_sample_bytes.
struct SampleLimit {
  std::uint64_t bytes = UINT64_MAX;

  void check(DType dtype, const Shape& shape) const {
    if (const std::uint64_t wanted = shape.elements() * size_of(dtype); wanted > bytes) {
      fail_sample(
          "a sample of {} bytes is over the limit of {}; raise the pipeline's `max_sample_bytes`",
          wanted, bytes);
    }
  }
};

}  // namespace feedline
