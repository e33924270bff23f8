#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/jpeg/frame.h"
#include "image/jpeg/kernels.h"
#include "image/memory/scratch.h"

namespace feedline::image::jpeg {

/// The blocks of two MCUs that lie side by side.
using McuPair = std::array<BlockPair, kMostBlocks>;

/// The samples of each component around a region, as they are decoded.
class Planes {
 public:
  /// `channels` is 1 for the luma alone. The frame must outlive the planes.
  Planes(const Frame& frame, const Rect& region, int channels);

  /// The MCUs that the region's pixels depend on.
  const Rect& mcus() const { return mcus_; }

  /// Draws MCUs `x` and `x + 1` of row `y`, counted within mcus(), and zeroes the blocks drawn.
  /// Requires an even `x`. False if they are out of range.
  bool draw(McuPair& blocks, int x, int y);

  /// The region in grey or RGB, once all is drawn.
  View finish(Scratch& pixels);

 private:
  std::uint8_t* sample(int component, int x, int y) const;
  void repeat_chroma_edges() const;

  const Frame& frame_;
  Rect region_;
  int channels_;
  Rect mcus_;
  std::array<BlockPair, 3> quantizers_;
  Scratch memory_;
  /// The top left samples of mcus().
  std::array<std::uint8_t*, 3> origins_{};
  std::array<std::ptrdiff_t, 3> strides_{};
};

}  // namespace feedline::image::jpeg
