#include "scan/same_picture.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/context.h"
#include "image/decoder.h"
#include "scan/thumbnail.h"

namespace feedline::scan {
namespace {

// Pictures are compared at half their size, where compression leaves little trace, or at a quarter
// of the smaller's, where the choice of a resizing filter does too. These are the bounds.
constexpr int kSmallestSide = 8;
constexpr int kLargestSide = 128;
/// Tells apart pictures that differ faintly everywhere, as pages of text do.
constexpr double kMostUnsharedDetail = 0.1;
/// JPEG keeps colour coarsely, so it is compared in thumbnails.
constexpr int kMostColourLevels = 20;

/// Tells apart pictures that differ in one place, as the frames of a fixed camera do.
int most_levels(image::Extent compared, bool is_resized) {
  // Different digits or icons can be very alike in so few pixels.
  if (compared.area() < std::int64_t{32} * 32) return 10;
  return is_resized ? 40 : 24;
}

struct Shrunk {
  std::vector<std::uint8_t> grey, colours;
  bool has_colour = false;
};

Shrunk decode_shrunk(const Picture& picture, image::Extent extent) {
  try {
    const Blob file = picture.data.read(picture.sample);
    image::Decoder decoder(image::as_bytes(file.text()), {.color = ColorSpace::kAnyData,
                                                          .adjust_orientation = !picture.as_stored,
                                                          .max_pixels = picture.extent.area()});
    const image::View pixels =
        decoder.read({0, 0, decoder.extent().width, decoder.extent().height});
    return {grey_levels(shrunk(pixels, extent)),
            shrunk(pixels, {Thumbnail::kSide, Thumbnail::kSide}), pixels.channels >= 3};
  } catch (const std::exception& error) {
    throw with_context(error, "cannot read again " + picture.data.place_of(picture.sample));
  }
}

}  // namespace

bool is_same_picture(const Picture& one, const Picture& other) {
  const bool is_resized = one.extent != other.extent;
  const auto side = [&](int first, int second) {
    return std::clamp(std::min(first, second) / (is_resized ? 4 : 2), kSmallestSide, kLargestSide);
  };
  const image::Extent extent{side(one.extent.width, other.extent.width),
                             side(one.extent.height, other.extent.height)};
  const Shrunk first = decode_shrunk(one, extent), second = decode_shrunk(other, extent);
  const Difference difference(first.grey, second.grey, extent.width);
  if (difference.largest > most_levels(extent, is_resized) ||
      difference.unshared_detail > kMostUnsharedDetail) {
    return false;
  }
  const auto is_near = [](int a, int b) { return std::abs(a - b) <= kMostColourLevels; };
  return !first.has_colour || !second.has_colour ||
         std::ranges::equal(first.colours, second.colours, is_near);
}

}  // namespace feedline::scan
