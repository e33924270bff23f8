#include "image/planes/border.h"

#include <algorithm>

namespace feedline::image {
namespace {

/// The pixel that shows at this place of an axis, or -1 for the fill.
int pixel_at(int place, int size, Border border) {
  if (place >= 0 && place < size) return place;
  if (border == Border::kConstant) return -1;
  if (border == Border::kEdge) return std::clamp(place, 0, size - 1);
  const int repeated = border == Border::kSymmetric ? 1 : 0;
  const int period = std::max(2 * (size - 1 + repeated), 1);
  const int phase = (place % period + period) % period;
  return phase < size ? phase : period - phase - repeated;
}

}  // namespace

void copy_with_border(const View& source, int left, int top, Border border, const Fill& fill,
                      const View& target) {
  const int width = target.extent.width;
  const int begin = std::clamp(-left, 0, width);
  const int end = std::clamp(source.extent.width - left, begin, width);
  for (int c = 0; c < target.channels; ++c) {
    for (int y = 0; y < target.extent.height; ++y) {
      auto* to = target.at<std::uint8_t>(0, y, c);
      const int row = pixel_at(top + y, source.extent.height, border);
      if (row < 0) {
        std::fill_n(to, width, fill[c]);
        continue;
      }
      const auto* from = source.at<std::uint8_t>(0, row, c);
      const auto write_border = [&](int x, int last) {
        for (; x < last; ++x) {
          const int column = pixel_at(left + x, source.extent.width, border);
          to[x] = column < 0 ? fill[c] : from[column];
        }
      };
      write_border(0, begin);
      if (begin < end) std::copy_n(from + left + begin, end - begin, to + begin);
      write_border(end, width);
    }
  }
}

}  // namespace feedline::image
