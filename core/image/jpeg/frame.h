#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "image/memory/bytes.h"
#include "image/memory/view.h"

struct jpeg_decompress_struct;

// The indexed decoder, which docs/jpeg.md explains, handles 8-bit baseline JPEG, as nearly all
// photographs are. It leaves anything irregular to libjpeg-turbo.
namespace feedline::image::jpeg {

/// Samples along a block's side.
inline constexpr int kSide = 8;
inline constexpr int kCoefficients = kSide * kSide;
/// An MCU (minimum coded unit) has at most four blocks of luma and two of chroma.
inline constexpr int kMostBlocks = 6;
inline constexpr int kLongestCode = 16;

struct HuffmanCode {
  /// How many codes there are of 1 to 16 bits.
  const std::uint8_t* counts = nullptr;
  /// The symbols, in the order of their codes.
  const std::uint8_t* symbols = nullptr;
};

struct Component {
  HuffmanCode dc, ac;
  /// The 8x8 quantisation table, in row-major order.
  const std::uint16_t* quantizers = nullptr;
};

/// The headers of a single-scan grey or YCbCr image. It points into memory that it does not own.
struct Frame {
  Extent extent;
  /// 1 or 3.
  int channels = 0;
  /// Luma samples per chroma sample, and so also luma blocks per MCU: 1x1, 2x1 or 2x2.
  Extent subsampling{1, 1};
  /// MCUs between restart markers; 0 if there are none.
  int restart_interval = 0;
  std::array<Component, 3> components;
  /// From the end of the scan's header to the end of the file.
  Bytes scan;

  Extent mcu() const { return {subsampling.width * kSide, subsampling.height * kSide}; }
  Extent mcus() const {
    return {(extent.width - 1) / mcu().width + 1, (extent.height - 1) / mcu().height + 1};
  }
  int luma_blocks() const { return subsampling.width * subsampling.height; }
  int blocks() const { return luma_blocks() + channels - 1; }
  int component_of(int block) const {
    return block < luma_blocks() ? 0 : block - luma_blocks() + 1;
  }
};

/// Returns nullopt if the indexed decoder cannot handle the image. `header` must outlive the frame.
std::optional<Frame> frame_of(const jpeg_decompress_struct& header);

/// Whether every nvJPEG back end decodes the image as libjpeg-turbo does. It must be baseline, have
/// one scan, and be grey or YCbCr with chroma subsampled by at most two. nvJPEG's own parser cannot
/// answer this, because it does not tell YCbCr from RGB.
bool suits_nvjpeg(const jpeg_decompress_struct& header);

}  // namespace feedline::image::jpeg
