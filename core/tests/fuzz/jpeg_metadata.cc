#include <cstdint>

#include "cuda/jpeg_frame.h"
#include "fixtures/fuzzing/target.h"
#include "image/exif.h"

namespace feedline::fuzzing {
namespace {

bool accepts_jpeg_metadata(std::string_view input) {
  const image::Bytes bytes(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  const bool turned = image::read_orientation(bytes) != image::Orientation{};
  require(!turned || input.find("\x01\x12") != std::string_view::npos ||
              input.find("\x12\x01") != std::string_view::npos,
          "only an orientation tag turns an image");

  const auto extent = gpu::cuda::plain_jpeg_extent(bytes);
  if (!extent) return turned;
  const auto word = [](auto value) {
    return std::string{static_cast<char>(value >> 8), static_cast<char>(value)};
  };
  require(input.find('\x08' + word(extent->height) + word(extent->width)) != std::string_view::npos,
          "the extent is that of an 8-bit frame in the file");
  std::vector<std::uint8_t> longer(bytes.begin(), bytes.end());
  longer.insert(longer.end(), bytes.begin(), bytes.end());
  require(gpu::cuda::plain_jpeg_extent(longer) == extent, "trailing bytes change nothing");
  return true;
}

Texts jpeg_metadata_seeds() {
  using namespace std::string_literals;
  const auto adobe = "\xFF\xEE\0\x0E"s + "Adobe\0\x64\0\0\0\0\1"s;
  const auto colour = "\xFF\xC0\0\x11\x08\0\x20\0\x30\3\1\x22\0\2\x11\1\3\x11\1"s;
  const auto grey = "\xFF\xC0\0\x0B\x08\0\x20\0\x30\1\1\x11\0"s;
  return {"II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0"s,
          "II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\x12\1\3\0\1\0\0\0\0\0\0\0\6\0"s,
          "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\3\0\0"s,
          "\xFF\xD8" + adobe + colour + "\xFF\xDA\0\3\3"s, "\xFF\xD8" + grey + "\xFF\xDA\0\3\1"s};
}

const Registration kJpegMetadata("jpeg_metadata", {accepts_jpeg_metadata, jpeg_metadata_seeds});

}  // namespace
}  // namespace feedline::fuzzing
