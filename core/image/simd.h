#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The inner loops of 8-bit resampling, compiled for several instruction sets and chosen at run
// time. All of them give the same bytes.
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

}  // namespace feedline::image::simd
