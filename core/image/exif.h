#pragma once

#include <cstdint>
#include <span>

namespace feedline::image {

/// What turns stored pixels upright: the transposition, then the flips.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  bool operator==(const Orientation&) const = default;
};

/// From EXIF data that starts at its TIFF header. Missing or damaged data means upright.
Orientation read_orientation(std::span<const std::uint8_t> exif);

}  // namespace feedline::image
