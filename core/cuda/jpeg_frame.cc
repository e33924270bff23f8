#include "cuda/jpeg_frame.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace feedline::gpu::cuda {
namespace {

using image::Bytes;

constexpr int kBaselineFrame = 0xC0;
constexpr int kScan = 0xDA;
constexpr int kAdobe = 0xEE;

int word_at(Bytes bytes, std::size_t at) { return bytes[at] << 8 | bytes[at + 1]; }

/// Precision, height, width and a count; then an id, sampling factors and a table for each channel.
bool is_plain_frame(Bytes frame) {
  if (frame.size() < 6 || frame[0] != 8 || frame.size() != 6U + 3 * frame[5]) return false;
  if (frame[5] == 1) return frame[7] == 0x11;
  constexpr std::array kLumaFactors{0x11, 0x12, 0x21, 0x22};
  return frame[5] == 3 && frame[6] != 'R' && std::ranges::count(kLumaFactors, frame[7]) == 1 &&
         frame[10] == 0x11 && frame[13] == 0x11;
}

bool says_not_ycbcr(Bytes adobe) {
  constexpr std::string_view kName = "Adobe";
  return adobe.size() >= 12 && std::ranges::equal(adobe.first(kName.size()), kName) &&
         adobe[11] != 1;
}

}  // namespace

std::optional<image::Extent> plain_jpeg_extent(Bytes file) {
  Bytes frame;
  bool is_ycbcr = true;
  for (std::size_t at = 2; at + 4 <= file.size() && file[at] == 0xFF;) {
    const int marker = file[at + 1];
    const std::size_t length = word_at(file, at + 2);
    if (length < 2 || at + 2 + length > file.size()) break;
    const Bytes segment = file.subspan(at + 4, length - 2);
    if (marker == kBaselineFrame) frame = segment;
    if (marker == kAdobe && says_not_ycbcr(segment)) is_ycbcr = false;
    if (marker == kScan) {
      if (!is_plain_frame(frame) || segment.empty() || segment[0] != frame[5] ||
          (frame[5] == 3 && !is_ycbcr))
        break;
      return image::Extent{word_at(frame, 3), word_at(frame, 1)};
    }
    at += 2 + length;
  }
  return std::nullopt;
}

}  // namespace feedline::gpu::cuda
