#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/jpeg/frame.h"

// The arithmetic from coefficients to pixels, rounded exactly as libjpeg-turbo's defaults round it.
namespace feedline::image::jpeg {

/// Whether this processor has AVX2. The other functions here abort if it does not.
bool is_supported();

/// The coefficients of two blocks, in the order in which the transform loads them.
struct alignas(32) BlockPair {
  /// The distance from a coefficient of the first block to the same one of the second.
  static constexpr int kSecond = kSide;

  /// Returns a coefficient's index in `values`. Those that the transform pairs up are adjacent.
  static constexpr int place(int row, int column) {
    constexpr std::array kRank{0, 4, 2, 5, 1, 6, 3, 7};
    const int down = kRank[row], across = kRank[column];
    return (across / 4 * 4 + down / 2) * 2 * kSide + across % 4 * 2 + down % 2;
  }

  std::array<std::int16_t, 2 * kCoefficients> values;
};

/// Runs the inverse DCT, writing 8x8 samples at `first` and `first + gap`, and zeroes `blocks`.
/// Returns false if the values are so large that libjpeg-turbo's arithmetic would overflow.
bool inverse_transform(BlockPair& blocks, const BlockPair& quantizers, std::uint8_t* first,
                       std::ptrdiff_t gap, std::ptrdiff_t row_stride);

/// Rows are converted this many pixels at a time, so reads and writes go past their width.
inline constexpr int kRowStep = 32;

struct YCbCrRow {
  const std::uint8_t* luma;
  /// Cb and Cr. If subsampled, the samples before and after the row are read too.
  std::array<const std::uint8_t*, 2> chroma;
  /// The offset to the second nearest chroma row, or 0 if chroma is not subsampled vertically.
  std::ptrdiff_t to_neighbour;
  Extent subsampling;
  int width;
};

void convert_to_rgb(const YCbCrRow& row, std::uint8_t* rgb);

}  // namespace feedline::image::jpeg
