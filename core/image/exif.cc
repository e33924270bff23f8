#include "image/exif.h"

#include <array>
#include <cstddef>

namespace feedline::image {

Orientation orientation_of_code(std::size_t code) {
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
  return code >= 1 && code <= kByCode.size() ? kByCode[code - 1] : Orientation();
}

Orientation read_orientation(std::span<const std::uint8_t> exif) {
  constexpr std::size_t kOrientationTag = 0x0112;
  // Reads an integer. Past the end it returns zero, which matches no tag and no orientation.
  const auto number = [exif](std::size_t offset, std::size_t size) {
    std::size_t value = 0;
    if (offset > exif.size() || size > exif.size() - offset) return value;
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8 | exif[offset + (exif[0] == 'I' ? size - 1 - i : i)];
    }
    return value;
  };
  constexpr std::size_t kClassic = 42, kBig = 43;
  const std::size_t version = number(2, 2);
  if (version != kClassic && version != kBig) return {};
  const std::size_t word = version == kBig ? 8 : 4, count_size = version == kBig ? 8 : 2;
  const std::size_t directory = number(word, word);
  std::size_t entry = directory + count_size;
  for (std::size_t left = number(directory, count_size); left > 0 && entry < exif.size();
       --left, entry += 4 + 2 * word) {
    if (number(entry, 2) != kOrientationTag) continue;
    constexpr std::size_t kLong = 4;
    const std::size_t code = number(entry + 4 + word, number(entry + 2, 2) == kLong ? 4 : 2);
    if (code != 0) return orientation_of_code(code);
  }
  return {};
}

}  // namespace feedline::image
