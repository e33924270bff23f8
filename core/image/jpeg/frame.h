#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "image/memory/bytes.h"
#include "image/memory/view.h"

struct jpeg_decompress_struct;

// The indexed decoder, for the 8-bit baseline JPEG that nearly every photograph is. docs/jpeg.md
// explains it. Whatever it finds irregular it declines, and leaves to libjpeg-turbo.
namespace feedline::image::jpeg {

/// Samples along a block's side.
inline constexpr int kSide = 8;
inline constexpr int kCoefficients = kSide * kSide;
/// In an MCU: four of luma and two of chroma.
inline constexpr int kMostBlocks = 6;
inline constexpr int kLongestCode = 16;

struct HuffmanCode {
  /// How many codes there are of 1 to 16 bits.
  const std::uint8_t* counts = nullptr;
  /// In the order of their codes.
  const std::uint8_t* symbols = nullptr;
};

struct Component {
  HuffmanCode dc, ac;
  /// Row by row.
  const std::uint16_t* quantizers = nullptr;
};

/// What the headers say of a grey or YCbCr image of one scan. It owns nothing.
struct Frame {
  Extent extent;
  /// 1 or 3.
  int channels = 0;
  /// Luma samples to one of chroma, and so luma blocks in an MCU: 1x1, 2x1 or 2x2.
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

/// From the headers as libjpeg-turbo read them, which must outlive the frame. Nothing if the image
/// is of another kind.
std::optional<Frame> frame_of(const jpeg_decompress_struct& header);

/// Whether it is of the kind that every nvJPEG back end decodes as libjpeg-turbo does: baseline, in
/// one scan, and grey or YCbCr with chroma at least half as dense as luma. nvJPEG's own parser does
/// not tell YCbCr from RGB.
bool suits_nvjpeg(const jpeg_decompress_struct& header);

}  // namespace feedline::image::jpeg
