#include "image/exif.h"

#include <array>
#include <cstddef>

namespace feedline::image {

Orientation read_orientation(std::span<const std::uint8_t> exif) {
  constexpr std::size_t kOrientationTag = 0x0112;
  constexpr std::size_t kEntrySize = 12;
  constexpr std::array<Orientation, 8> kByCode{{
      {},
      {.flip_x = true},
      {.flip_x = true, .flip_y = true},
      {.flip_y = true},
      {.transpose = true},
      {.transpose = true, .flip_x = true},
      {.transpose = true, .flip_x = true, .flip_y = true},
      {.transpose = true, .flip_y = true},
  }};

  // Zero past the end, which is no tag and no code.
  const auto number = [exif](std::size_t offset, std::size_t size) {
    std::size_t value = 0;
    if (offset + size > exif.size()) return value;
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8 | exif[offset + (exif[0] == 'I' ? size - 1 - i : i)];
    }
    return value;
  };
  if (number(2, 2) != 42) return {};
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0, count = number(directory, 2); i < count; ++i) {
    const std::size_t entry = directory + 2 + i * kEntrySize;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::size_t code = number(entry + 8, 2);
    if (code >= 1 && code <= kByCode.size()) return kByCode[code - 1];
  }
  return {};
}

}  // namespace feedline::image
