#include "image/codecs/formats.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

namespace feedline::image {
namespace {

using namespace std::string_view_literals;

constexpr auto kTiffSuffixes = ".tif .tiff "sv;
constexpr auto kPnmSuffixes = ".pnm .ppm .pgm .pbm "sv;
constexpr auto kHeicSuffixes = ".heic .heif .hif "sv;
constexpr auto kJpeg2000Suffixes = ".jp2 .j2k .j2c .jpc .jpf .jpx "sv;
constexpr std::array kFormats{
    Format{"JPEG", "\xFF\xD8\xFF", ".jpg .jpeg .jpe .jfif .jif .jfi .pjpeg .pjp .mpo ", open_jpeg},
    Format{"PNG", "\x89PNG\r\n\x1A\n", ".png .apng ", open_png},
    Format{"WebP", "RIFF????WEBP", ".webp ", open_webp},
    Format{"BMP", "BM?????????????\0\0\0"sv, ".bmp .dib ", open_bmp},
    Format{"GIF", "GIF8?a", ".gif ", open_gif},
    Format{"TIFF", "II*\0"sv, kTiffSuffixes, open_tiff},
    Format{"TIFF", "MM\0*"sv, kTiffSuffixes, open_tiff},
    Format{"TIFF", "II+\0"sv, kTiffSuffixes, open_tiff},
    Format{"TIFF", "MM\0+"sv, kTiffSuffixes, open_tiff},
    Format{"PNM", "P1", kPnmSuffixes, open_pnm},
    Format{"PNM", "P2", kPnmSuffixes, open_pnm},
    Format{"PNM", "P3", kPnmSuffixes, open_pnm},
    Format{"PNM", "P4", kPnmSuffixes, open_pnm},
    Format{"PNM", "P5", kPnmSuffixes, open_pnm},
    Format{"PNM", "P6", kPnmSuffixes, open_pnm},
    Format{"AVIF", "????ftypavi", ".avif ", open_avif},
    Format{"HEIC", "????ftyphe", kHeicSuffixes},
    Format{"HEIC", "????ftypm?f1", kHeicSuffixes},
    Format{"JPEG 2000", "\0\0\0\x0CjP  "sv, kJpeg2000Suffixes, open_jpeg2000},
    Format{"JPEG 2000", "\xFF\x4F\xFF\x51", kJpeg2000Suffixes, open_jpeg2000},
    Format{"JPEG XL", "\0\0\0\x0CJXL "sv, ".jxl "},
    Format{"JPEG XL", "\xFF\x0A", ".jxl "},
    Format{"OpenEXR", "v/1\x01", ".exr "},
    Format{"Photoshop", "8BPS", ".psd "},
    Format{"QOI", "qoif", ".qoi "},
};

/// libpng, libtiff and the others report a failed allocation only in their message. errno does not
/// help, because a malloc that succeeds may set it too.
bool means_lack_of_memory(std::string_view message) {
  constexpr std::array kPhrases{"out of memory",      "insufficient memory", "not enough memory",
                                "failed to allocate", "cannot allocate",     "no space"};
  // libtiff also reports a failed allocation when a damaged directory has no entries.
  if (message.find("(0 elements") != std::string_view::npos) return false;
  const std::string text(message);
  return std::ranges::any_of(
      kPhrases, [&](const char* phrase) { return strcasestr(text.c_str(), phrase) != nullptr; });
}

}  // namespace

const Format* format_of(Bytes file) {
  for (const Format& format : kFormats) {
    if (std::ranges::equal(format.signature, as_text(file).substr(0, format.signature.size()),
                           [](char wanted, char got) { return wanted == '?' || wanted == got; })) {
      return &format;
    }
  }
  return nullptr;
}

bool has_suffix(const Format& format, std::string_view suffix) {
  if (!suffix.starts_with('.') || suffix.find(' ') != std::string_view::npos) return false;
  return format.suffixes.find(std::string(suffix) + ' ') != std::string_view::npos;
}

bool is_image_suffix(std::string_view suffix) {
  return std::ranges::any_of(kFormats, [&](const Format& one) { return has_suffix(one, suffix); });
}

std::unique_ptr<Codec> open_codec(Bytes file) {
  if (file.empty()) fail_to_decode("image", "it is empty");
  const Format* format = format_of(file);
  if (format == nullptr) {
    fail_sample(
        "cannot decode the image: it starts with {:?}, not as a JPEG, PNG, WebP, BMP, TIFF, PNM or "
        "GIF does; convert or remove the file",
        as_text(file).substr(0, 16));
  }
  if (format->open == nullptr) {
    fail_sample(
        "cannot decode the image: it is {}, which is not supported; convert it to JPEG or PNG",
        format->name);
  }
  return format->open(file);
}

CutOff::CutOff(std::string_view format, Bytes file)
    : BadSample(fmt::format(
          "cannot decode the {}: it is cut off after {} bytes; replace or remove the file", format,
          file.size())) {}

void fail_to_decode(std::string_view format, std::string_view why) {
  if (means_lack_of_memory(why)) {
    fail("cannot decode the {}: out of memory; lower `num_threads` or `batch_size`", format);
  }
  fail_sample("cannot decode the {}: {}; replace or remove the file", format, why);
}

std::size_t Input::read(void* to, std::size_t count) {
  const std::size_t copied = std::min(count, file.size() - std::min(position, file.size()));
  if (copied > 0) std::memcpy(to, &file[position], copied);
  position += copied;
  ran_out |= copied < count;
  return copied;
}

}  // namespace feedline::image
