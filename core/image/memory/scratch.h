#pragma once

#include <cstddef>
#include <memory>

#include "image/memory/view.h"

namespace feedline::image {

/// Uninitialised working memory from a per-thread cache, so that it is still mapped and in the
/// CPU's cache for the next image. Unusually large blocks are freed instead of cached.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Returns room for an interleaved image. Invalidates what an earlier call returned.
  View image(Extent extent, int channels, DType dtype = DType::kUInt8);
  /// Like image(), for 8-bit planes.
  View planes(Extent extent, int channels);
  /// Like image(), and copies the pixels of `view` into it.
  View copy_of(const View& view);

  struct Block {
    std::unique_ptr<std::byte[]> data;
    std::size_t size = 0;
  };

 private:
  Block block_;
};

}  // namespace feedline::image
