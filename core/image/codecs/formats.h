#pragma once

#include <memory>
#include <string_view>

#include "base/fail.h"
#include "image/codecs/codec.h"

namespace feedline::image {

namespace jpeg {
class IndexStore;
}

struct Format {
  std::string_view name;
  /// What a file starts with, where `?` is any byte.
  std::string_view signature;
  /// In lower case, each followed by a space.
  std::string_view suffixes;
  /// Null for a format that is recognised only to be refused by name.
  std::unique_ptr<Codec> (*open)(Bytes) = nullptr;
};

/// Null if the content is of no known format.
const Format* format_of(Bytes file);
/// Give the suffix in lower case, with its dot.
bool has_suffix(const Format& format, std::string_view suffix);
/// Whether any known format has it, including those that are refused.
bool is_image_suffix(std::string_view suffix);

/// Throws BadSample, saying what the file is instead, unless there is a codec for it. The bytes
/// must outlive the codec.
std::unique_ptr<Codec> open_codec(Bytes file);

/// A file that ends too soon.
class CutOff : public BadSample {
 public:
  CutOff(std::string_view format, Bytes file);
};

// For the codecs.

/// Throws BadSample, or a plain Error if `why` says that memory ran out.
[[noreturn]] void fail_to_decode(std::string_view format, std::string_view why);

/// What JPEG always puts before EXIF data, and some writers of WebP do.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// A file in memory, for a library that reads through callbacks.
struct Input {
  Bytes file;
  std::size_t position = 0;
  /// Whether more was asked for than there is.
  bool ran_out = false;

  /// Returns how many bytes it copied.
  std::size_t read(void* to, std::size_t count);
};

std::unique_ptr<Codec> open_bmp(Bytes file);
std::unique_ptr<Codec> open_gif(Bytes file);
std::unique_ptr<Codec> open_jpeg(Bytes file);
std::unique_ptr<Codec> open_png(Bytes file);
std::unique_ptr<Codec> open_pnm(Bytes file);
std::unique_ptr<Codec> open_tiff(Bytes file);
std::unique_ptr<Codec> open_webp(Bytes file);

/// With a store other than the shared one. With none, libjpeg-turbo does all the decoding.
std::unique_ptr<Codec> open_jpeg_with(Bytes file, jpeg::IndexStore* indexes);

}  // namespace feedline::image
