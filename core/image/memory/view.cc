#include "image/memory/view.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/dispatch.h"
#include "base/saturate.h"

namespace feedline::image {

namespace {

/// For three planes. Each pixel but a row's last is one store, whose spare byte the next
/// overwrites.
void interleave_bytes(const View from, const View to) {
  const int last = to.extent.width - 1;
  for (int y = 0; y < to.extent.height && last >= 0; ++y) {
    const auto *a = from.at<std::uint8_t>(0, y, 0), *b = from.at<std::uint8_t>(0, y, 1),
               *c = from.at<std::uint8_t>(0, y, 2);
    auto* out = to.at<std::uint8_t>(0, y);
    const auto pixel = [&](int x) -> std::uint32_t { return a[x] | b[x] << 8 | c[x] << 16; };
    for (int x = 0; x <= last; ++x, out += 3) {
      const std::uint32_t bytes = pixel(x);
      x < last ? std::memcpy(out, &bytes, 4) : std::memcpy(out, &bytes, 3);
    }
  }
}

}  // namespace

View View::interleaved(std::byte* data, DType dtype, Extent extent, int channels) {
  const auto size = static_cast<std::ptrdiff_t>(size_of(dtype));
  return {data, dtype, extent, channels, size * channels * extent.width, size * channels, size};
}

View View::planar(std::byte* data, DType dtype, Extent extent, int channels) {
  const auto size = static_cast<std::ptrdiff_t>(size_of(dtype));
  return {data, dtype, extent, channels, size * extent.width, size, size * extent.area()};
}

bool View::has_packed_rows() const {
  const auto size = static_cast<std::ptrdiff_t>(size_of(dtype));
  return pixel_stride == size * channels && (channels == 1 || channel_stride == size);
}

View View::cropped(const Rect& rect) const {
  View view = *this;
  view.data = at(rect.x, rect.y);
  view.extent = rect.extent();
  return view;
}

View View::flipped(bool horizontally, bool vertically) const {
  View view = *this;
  view.data = at(horizontally ? extent.width - 1 : 0, vertically ? extent.height - 1 : 0);
  if (horizontally) view.pixel_stride = -pixel_stride;
  if (vertically) view.row_stride = -row_stride;
  return view;
}

View View::transposed() const {
  View view = *this;
  std::swap(view.extent.width, view.extent.height);
  std::swap(view.row_stride, view.pixel_stride);
  return view;
}

View View::with_channels(int first, int count, int step) const {
  View view = *this;
  view.data = at(0, 0, first);
  view.channels = count;
  view.channel_stride *= step;
  return view;
}

void copy(const View& from, const View& to) {
  const bool packed = from.has_packed_rows() && to.has_packed_rows();
  const bool joins_planes = to.has_packed_rows() && to.pixel_stride == 3 && from.pixel_stride == 1;
  if (joins_planes) return interleave_bytes(from, to);
  // Captured by value: a byte store could alias the views, and force them to be read again.
  dispatch(to.dtype, [=]<typename T>(T) {
    for (int y = 0; y < to.extent.height; ++y) {
      if (packed) {
        std::memcpy(to.at(0, y), from.at(0, y), to.extent.width * to.pixel_stride);
        continue;
      }
      for (int c = 0; c < to.channels; ++c) {
        const T* first = from.at<T>(0, y, c);
        const int width = to.extent.width;
        if (to.pixel_stride == sizeof(T) && from.pixel_stride == sizeof(T)) {
          std::copy_n(first, width, to.at<T>(0, y, c));
        } else if (to.pixel_stride == sizeof(T) && -from.pixel_stride == sizeof(T)) {
          std::reverse_copy(first + 1 - width, first + 1, to.at<T>(0, y, c));
        } else {
          for (int x = 0; x < width; ++x) *to.at<T>(x, y, c) = *from.at<T>(x, y, c);
        }
      }
    }
  });
}

void fill(const View& view, double value) {
  dispatch(view.dtype, [=]<typename T>(T) {
    const T element = as_filler<T>(value);
    for (int y = 0; y < view.extent.height; ++y) {
      if (view.has_packed_rows()) {
        std::fill_n(view.at<T>(0, y), std::int64_t{view.extent.width} * view.channels, element);
        continue;
      }
      for (int c = 0; c < view.channels; ++c) {
        for (int x = 0; x < view.extent.width; ++x) *view.at<T>(x, y, c) = element;
      }
    }
  });
}

}  // namespace feedline::image
