#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace feedline::image {

/// How to turn stored pixels upright: transpose first, then flip.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  bool operator==(const Orientation&) const = default;
};

/// Any code but those from 1 to 8 counts as upright.
Orientation orientation_of_code(std::size_t code);
/// `exif` must start at its TIFF header. If it is missing or damaged, the image counts as upright.
Orientation read_orientation(std::span<const std::uint8_t> exif);

}  // namespace feedline::image
