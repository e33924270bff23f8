#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "image/color.h"

// The inner loops of 8-bit resampling and of colour steps, compiled for several instruction sets
// and chosen at run time. All of them give the same bytes.
namespace feedline::image::simd {

/// Lines are filtered in tiles of this many, this many bytes at a time.
inline constexpr int kTileLines = 16;
inline constexpr int kTileBytes = 32;
/// A weight of one.
inline constexpr int kUnitWeight = 1 << 14;

/// A weight, twice over: spreading 32 bits across a vector is a plain load, and 16 is not.
struct alignas(4) Weight {
  std::int16_t value, again;
};

/// A line of bytes that is a weighted sum of source lines.
struct Line {
  /// Of the first source line, in bytes.
  std::ptrdiff_t offset;
  /// They add up to kUnitWeight.
  const Weight* weights;
};

struct Pass {
  const std::uint8_t* source;
  /// Bytes from one of a line's sources to the next.
  std::ptrdiff_t step;
  /// Sources for each line.
  int taps;
  /// Bytes in each line: at least kTileBytes.
  std::ptrdiff_t length;
  /// A multiple of kTileLines.
  std::span<const Line> lines;
};

/// Writes byte j of line i to `target[j * pass.lines.size() + i]`.
void filter_and_transpose(const Pass& pass, std::uint8_t* target);

/// `(levels[i] - mean) * scale`, for each i below `count`.
void normalize(const std::uint8_t* levels, std::size_t count, float mean, float scale,
               float* target);

/// The next two work in place, on a multiple of this many values.
inline constexpr int kFloats = 8;

/// Multiplies by `matrix` the pixels whose channels are the thirds of `values`.
void mix_thirds(std::span<float> values, const ColorMatrix& matrix);
/// `value * scale + offset`, and if `to_levels`, the nearest whole number from 0 to 255.
void rescale(std::span<float> values, float scale, float offset, bool to_levels);

/// Requires whole numbers from 0 to 255.
void narrow(std::span<const float> values, std::uint8_t* levels);

}  // namespace feedline::image::simd
