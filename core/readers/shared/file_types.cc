#include "readers/shared/file_types.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "image/codecs/formats.h"
#include "image/decoder.h"
#include "storage/files.h"

namespace feedline {
namespace {

using namespace std::string_view_literals;

/// Whether `start`, which is up to kStartBytes of a file, decodes without any sign of damage.
bool prefix_decodes(image::Bytes start) {
  try {
    image::Decoder(start, {}).check();
    return true;
  } catch (const image::CutOff&) {
    return start.size() == kStartBytes;
  } catch (const BadSample&) {
    return false;
  }
}

}  // namespace

std::string lower_case_suffix(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] != '.') return {};
  std::string suffix(path.substr(dot));
  for (char& c : suffix) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return suffix;
}

bool has_sample_suffix(std::string_view name) {
  // Sound files, and image formats that have no signature to detect them by.
  constexpr std::array kOthers{".flac"sv, ".ogg"sv, ".wav"sv, ".tga"sv, ".pcx"sv, ".dcm"sv};
  const std::string suffix = lower_case_suffix(name);
  return image::is_image_suffix(suffix) || std::ranges::count(kOthers, suffix) > 0;
}

bool is_annotation_suffix(std::string_view suffix) {
  constexpr std::array kSuffixes{".txt"sv, ".json"sv, ".xml"sv,    ".csv"sv, ".yaml"sv,
                                 ".yml"sv, ".cls"sv,  ".xmp"sv,    ".npy"sv, ".npz"sv,
                                 ".mat"sv, ".pts"sv,  ".caption"sv};
  return std::ranges::count(kSuffixes, suffix) > 0;
}

std::string_view image_format_at(const std::string& path) {
  std::string start;
  try {
    start = read_start(path);
  } catch (const BadSample&) {
    return {};
  }
  const image::Format* format = image::format_of(image::as_bytes(start));
  if (format == nullptr) return {};
  // A two-byte signature can match by chance, as in a text file that starts with "P1".
  const bool is_doubtful =
      format->signature.size() <= 2 && !image::has_suffix(*format, lower_case_suffix(path));
  return is_doubtful && !prefix_decodes(image::as_bytes(start)) ? "" : format->name;
}

}  // namespace feedline
