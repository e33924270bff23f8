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

/// Holds the decoded Y, Cb and Cr samples of a region, and converts them to its pixels.
class Planes {
 public:
  /// `channels` is 1 for the luma alone. The frame must outlive the planes.
  Planes(const Frame& frame, const Rect& region, int channels);

  /// The MCUs that the region's pixels depend on.
  const Rect& mcus() const { return mcus_; }

  /// Transforms MCUs `x` and `x + 1` of row `y`, relative to mcus(), into samples and zeroes their
  /// blocks. Requires an even `x`. Returns false if the coefficients would overflow.
  bool draw(McuPair& blocks, int x, int y);

  /// Returns the region in grey or RGB. Call it after every MCU has been drawn.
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
  /// For each component, the top left sample of mcus().
  std::array<std::uint8_t*, 3> origins_{};
  std::array<std::ptrdiff_t, 3> strides_{};
};

}  // namespace feedline::image::jpeg
