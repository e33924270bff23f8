#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "image/exif.h"
#include "image/memory/view.h"

namespace feedline::scan {

/// Shrinks 8-bit pixels to interleaved RGB, whatever their aspect ratio. Alpha is dropped.
std::vector<std::uint8_t> shrunk(const image::View& pixels, image::Extent extent);
/// One grey level for each pixel of interleaved RGB.
std::vector<std::uint8_t> grey_levels(std::span<const std::uint8_t> rgb);

/// How far two grey pictures of one size are from each other.
struct Difference {
  Difference(std::span<const std::uint8_t> one, std::span<const std::uint8_t> other, int width);

  /// The most levels by which any pixel differs.
  int largest = 0;
  /// The share of the steps between neighbouring pixels that the pictures do not have in common. It
  /// is 0 for equal pictures, and about 1 for unrelated or blank ones.
  double unshared_detail = 1;
};

/// A picture in so few grey levels that saving it again hardly changes them.
struct Thumbnail {
  static constexpr int kSide = 8;
  using Levels = std::array<std::uint8_t, std::size_t{kSide} * kSide>;

  Thumbnail() = default;
  Thumbnail(const image::View& pixels, image::Orientation turn);

  /// Whether the file's EXIF orientation turns it. A copy without metadata is then not upright.
  bool is_turned() const { return orientation != image::Orientation{}; }
  Levels as_stored() const;

  Levels upright{};
  image::Orientation orientation;
};

}  // namespace feedline::scan
