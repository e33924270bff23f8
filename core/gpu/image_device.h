#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "gpu/device.h"
#include "gpu/drawing.h"
#include "image/memory/bytes.h"
#include "image/memory/view.h"

namespace feedline::gpu {

/// A region of a JPEG, in its stored orientation, to be decoded to interleaved RGB on the device.
struct JpegRegion {
  /// The file must stay in pinned memory until the stream has finished decoding it.
  image::Bytes file;
  image::Rect region;
  std::byte* target = nullptr;
  std::size_t pitch = 0;
};

/// What the image operators ask of a GPU, beyond what the engine does. Back ends implement this.
class ImageDevice : public Device {
 public:
  ImageDevice& images() final { return *this; }

  /// Queues one launch of the kernel on the device's own stream. `drawings` is in device memory.
  virtual void draw(const Drawing* drawings, std::uint32_t count, std::uint32_t tiles) = 0;

  /// The region that decode() needs in order to cover `wanted`, or nothing if it would refuse the
  /// file. `jpeg` must come from Decoder::jpeg_for_gpu, and `extent` is its stored size.
  virtual std::optional<image::Rect> region_for(image::Bytes jpeg, image::Extent extent,
                                                const image::Rect& wanted) = 0;
  /// Queues the decoding of regions from region_for() on the device's own stream. No work on the
  /// targets may be pending. Returns false if a file is refused, and then no target is usable.
  virtual bool decode(std::span<const JpegRegion> regions) = 0;
};

}  // namespace feedline::gpu
