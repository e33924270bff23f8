#pragma once

#include <cstddef>
#include <cstdint>

#include "feedline/types.h"

// Image kernels. They know nothing of pipelines, and report a problem by throwing Error.
namespace feedline::image {

/// The most pixels in an image, unless the caller says otherwise: 16,384 squared.
inline constexpr std::int64_t kMaxPixels = std::int64_t{1} << 28;

struct Extent {
  int width = 0;
  int height = 0;

  std::int64_t area() const { return std::int64_t{width} * height; }
  bool operator==(const Extent&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  Extent extent() const { return {width, height}; }
};

/// A view of pixels that it does not own. Strides are in bytes and may be zero or negative, so
/// cropping, flipping, transposing and reordering channels move no data.
struct View {
  std::byte* data = nullptr;
  DType dtype = DType::kUInt8;
  Extent extent;
  int channels = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;

  /// These make dense views, with the channels last (HWC) or first (CHW).
  static View interleaved(std::byte* data, DType dtype, Extent extent, int channels);
  static View planar(std::byte* data, DType dtype, Extent extent, int channels);

  template <typename T = std::byte>
  T* at(int x, int y, int channel = 0) const {
    return reinterpret_cast<T*>(data + y * row_stride + x * pixel_stride +
                                channel * channel_stride);
  }
  /// Whether each row is one run of interleaved pixels.
  bool has_packed_rows() const;

  /// Requires a rectangle inside the view.
  View cropped(const Rect& rect) const;
  View flipped(bool horizontally, bool vertically) const;
  View transposed() const;
  /// Selects `count` channels: `first`, `first + step` and so on.
  View with_channels(int first, int count, int step = 1) const;
};

/// Requires the same type, extent and number of channels.
void copy(const View& from, const View& to);

/// Sets every element to as_filler() of the value.
void fill(const View& view, double value);

}  // namespace feedline::image
