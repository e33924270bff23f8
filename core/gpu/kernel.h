#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "gpu/drawing.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define FEEDLINE_ANYWHERE __host__ __device__ inline
#else
#include "base/dispatch.h"
#define FEEDLINE_ANYWHERE inline
#endif

// Resamples, crops, flips, recolours and normalises a ragged batch. It compiles for the host too,
// so that it is tested without a card. Both axes are filtered at once: that reads each source pixel
// about four times, from cache, and needs no memory in between and no barrier.
namespace feedline::gpu::kernel {

#ifdef __CUDACC__
using Half = __half;
#endif

/// The size is fixed so that loops over the channels unroll and the pixel stays in registers.
using Pixel = std::array<float, kMostChannels>;

/// Loads through the read-only cache. The compiler cannot prove that the memory is never written.
template <typename T>
FEEDLINE_ANYWHERE T read(const T* address) {
#ifdef __CUDA_ARCH__
  return __ldg(address);
#else
  return *address;
#endif
}

FEEDLINE_ANYWHERE float clip(float value) { return fminf(fmaxf(value, 0.F), 255.F); }
FEEDLINE_ANYWHERE float to_level(float value) { return roundf(clip(value)); }

FEEDLINE_ANYWHERE Pixel filter(const Drawing& drawing, int x, int y) {
  const image::View& source = drawing.source;
  const float* across = drawing.x.weights + std::ptrdiff_t{x} * drawing.x.count;
  const float* down = drawing.y.weights + std::ptrdiff_t{y} * drawing.y.count;
  const auto* corner = reinterpret_cast<const std::uint8_t*>(source.data) +
                       read(drawing.y.first + y) * source.row_stride +
                       read(drawing.x.first + x) * source.pixel_stride;
  Pixel sum{};
  for (int i = 0; i < drawing.x.count; ++i) {
    Pixel column{};
    for (int j = 0; j < drawing.y.count; ++j) {
      const std::uint8_t* pixel = corner + i * source.pixel_stride + j * source.row_stride;
      for (int c = 0; c < kMostChannels; ++c) {
        if (c < source.channels)
          column[c] += read(down + j) * read(pixel + c * source.channel_stride);
      }
    }
    // The CPU also rounds here. Rounding differently could end up two levels away, so only clip.
    for (int c = 0; c < kMostChannels; ++c) {
      sum[c] += read(across + i) * (drawing.clips_twice ? clip(column[c]) : column[c]);
    }
  }
  for (float& value : sum) value = drawing.rounds ? to_level(value) : value;
  return sum;
}

FEEDLINE_ANYWHERE Pixel recolor(const image::ColorStep& step, const Pixel& before) {
  Pixel after = before;
  if (step.mix) {
    for (int c = 0; c < 3; ++c) {
      const auto& row = (*step.mix)[c];
      after[c] = row[0] * before[0] + row[1] * before[1] + row[2] * before[2];
    }
  }
  for (float& value : after) {
    value = value * step.scale + step.offset;
    if (step.dtype == DType::kUInt8) value = to_level(value);
  }
  return after;
}

FEEDLINE_ANYWHERE void store(const Drawing& drawing, int x, int y, const Pixel& pixel) {
  const image::View& target = drawing.target;
  for (int c = 0; c < kMostChannels; ++c) {
    if (c >= target.channels) continue;
    const image::Normalization& normalization = drawing.normalizations[c];
    const float value = c < drawing.source.channels
                            ? (pixel[c] - normalization.mean) * normalization.scale
                            : drawing.padding[c];
    std::byte* element =
        target.data + y * target.row_stride + x * target.pixel_stride + c * target.channel_stride;
    if (target.dtype == DType::kFloat32) {
      *reinterpret_cast<float*>(element) = value;
    } else if (target.dtype == DType::kFloat16) {
      *reinterpret_cast<Half*>(element) = Half(value);
    } else {
      *reinterpret_cast<std::uint8_t*>(element) = static_cast<std::uint8_t>(to_level(value));
    }
  }
}

/// The work of thread (`column`, `row`) of block `tile`.
FEEDLINE_ANYWHERE void draw(const Drawing* drawings, std::uint32_t count, std::uint32_t tile,
                            int column, int row) {
  std::uint32_t index = 0;
  for (std::uint32_t end = count; end - index > 1;) {
    const std::uint32_t middle = (index + end) / 2;
    (drawings[middle].first_tile <= tile ? index : end) = middle;
  }
  const Drawing& drawing = drawings[index];
  const image::Extent extent = drawing.target.extent;
  const std::uint32_t own = tile - drawing.first_tile;
  const int x = static_cast<int>(own % tiles_across(extent)) * kTileWidth + column;
  const int y = static_cast<int>(own / tiles_across(extent)) * kTileHeight + row;
  if (x >= extent.width || y >= extent.height) return;

  Pixel pixel = filter(drawing, x, y);
  for (int i = 0; i < drawing.color_count; ++i) pixel = recolor(drawing.colors[i], pixel);
  store(drawing, x, y, pixel);
}

}  // namespace feedline::gpu::kernel
