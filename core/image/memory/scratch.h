#pragma once

#include <cstddef>
#include <memory>

#include "image/memory/view.h"

namespace feedline::image {

/// Uninitialised working memory, borrowed from the calling thread's stock so that it is still
/// mapped and in cache for the next image. Unusually large blocks go back to the system.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Room for an interleaved image. Invalidates what an earlier call returned.
  View image(Extent extent, int channels, DType dtype = DType::kUInt8);
  /// The same, filled with the pixels of `view`.
  View copy_of(const View& view);

  struct Block {
    std::unique_ptr<std::byte[]> data;
    std::size_t size = 0;
  };

 private:
  Block block_;
};

}  // namespace feedline::image
