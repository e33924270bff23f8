#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/jpeg/frame.h"

// The arithmetic from coefficients to pixels, rounded exactly as libjpeg-turbo's defaults round it.
namespace feedline::image::jpeg {

/// Whether this processor can run the decoder, which is built for AVX2. Call nothing else if not.
bool is_supported();

/// The coefficients of two blocks, in the order in which the transform loads them.
struct alignas(32) BlockPair {
  /// From a coefficient of the first block to the same of the second.
  static constexpr int kSecond = kSide;

  /// Frequencies that the transform multiplies together lie side by side, down and across.
  static constexpr int place(int row, int column) {
    constexpr std::array kRank{0, 4, 2, 5, 1, 6, 3, 7};
    const int down = kRank[row], across = kRank[column];
    return (across / 4 * 4 + down / 2) * 2 * kSide + across % 4 * 2 + down % 2;
  }

  std::array<std::int16_t, 2 * kCoefficients> values;
};

/// Writes 8x8 samples at `first` and at `first + gap`, and zeroes `blocks`. False if they are so
/// far out of range that libjpeg-turbo's arithmetic would overflow.
bool inverse_transform(BlockPair& blocks, const BlockPair& quantizers, std::uint8_t* first,
                       std::ptrdiff_t gap, std::ptrdiff_t row_stride);

/// Rows are converted this many pixels at a time, and so read and written beyond their width.
inline constexpr int kRowStep = 32;

struct YCbCrRow {
  const std::uint8_t* luma;
  /// Cb and Cr. If subsampled, the samples before and after the row are read too.
  std::array<const std::uint8_t*, 2> chroma;
  /// Bytes to the second nearest row of chroma; 0 if there is one to each row of luma.
  std::ptrdiff_t to_neighbour;
  Extent subsampling;
  int width;
};

void convert_to_rgb(const YCbCrRow& row, std::uint8_t* rgb);

}  // namespace feedline::image::jpeg
