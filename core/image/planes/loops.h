#pragma once

#include <cstddef>
#include <cstdint>

// The inner loops of this folder, compiled for several instruction sets and chosen at run time. All
// of them give the same bytes. No two of a call's arrays may overlap.
namespace feedline::image::loops {

/// `rgb` holds three planes of `count` levels.
void luma(const std::uint8_t* rgb, std::size_t count, std::uint8_t* grey);
/// Adds `turn` to each pixel's hue, in a circle of 255 steps.
void turn_hue(std::uint8_t* rgb, std::size_t count, std::uint8_t turn);
/// Multiplies each level's distance from `base` by `factor`, which is at most 2^23 in size.
void blend(const std::uint8_t* base, float factor, std::size_t count, std::uint8_t* levels);
/// Averages each level, five times over, with its eight neighbours, which must all be readable.
void smooth(const std::uint8_t* levels, std::ptrdiff_t row_stride, std::size_t count,
            std::uint8_t* smoothed);

/// Points between the pixels of a plane.
struct Points {
  /// Of the 4x4 pixels around each point, the offset of the top left one.
  const std::ptrdiff_t* corners;
  /// How far each point lies past the second column, and past the second row. Below one.
  const float* across;
  const float* down;
  std::size_t count;
};
void sample_linearly(const std::uint8_t* plane, std::ptrdiff_t row_stride, const Points& points,
                     std::uint8_t* levels);
void sample_cubically(const std::uint8_t* plane, std::ptrdiff_t row_stride, const Points& points,
                      std::uint8_t* levels);

}  // namespace feedline::image::loops
