
#include "fixtures/fuzzing/target.h"
#include "image/exif.h"
#include "image/memory/bytes.h"

namespace feedline::fuzzing {
namespace {

bool accepts_jpeg_metadata(std::string_view input) {
  const bool turned = image::read_orientation(image::as_bytes(input)) != image::Orientation{};
  require(!turned || input.find("\x01\x12") != std::string_view::npos ||
              input.find("\x12\x01") != std::string_view::npos,
          "only an orientation tag turns an image");

  return turned;
}

Texts jpeg_metadata_seeds() {
  using namespace std::string_literals;
  return {"II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0"s,
          "II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\x12\1\3\0\1\0\0\0\0\0\0\0\6\0"s,
          "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\3\0\0"s};
}

const Registration kJpegMetadata("jpeg_metadata", {accepts_jpeg_metadata, jpeg_metadata_seeds});

}  // namespace
}  // namespace feedline::fuzzing
