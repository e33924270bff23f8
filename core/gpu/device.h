#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "feedline/gpu.h"
#include "gpu/drawing.h"
#include "image/memory/bytes.h"
#include "image/memory/view.h"

// All that the engine asks of a GPU. A back end is a library of its own, loaded on first use, so
// the engine needs no CUDA to load, and its logic is tested against a stand-in. Everything here is
// thread-safe, leaves the calling thread's current device as it was, and throws Error on failure.
namespace feedline::gpu {

enum class Memory : std::uint8_t { kDevice, kPinned };

/// A point in a stream. Its device must outlive it.
class Event {
 public:
  virtual ~Event() = default;

  /// Moves the point to after all that `stream` holds now.
  virtual void record(Stream stream) = 0;
  virtual bool passed() = 0;
  /// Sleeps until it has been passed.
  virtual void wait() = 0;
};

/// A part of a JPEG, as it is stored, to become interleaved RGB in device memory.
struct JpegRegion {
  /// In pinned memory, until the stream has passed the decoding.
  image::Bytes file;
  image::Rect region;
  std::byte* target = nullptr;
  std::size_t pitch = 0;
};

/// One pipeline's hold on one GPU: a stream that waits for no other, and a JPEG decoder.
class Device {
 public:
  virtual ~Device() = default;

  virtual int id() const = 0;
  virtual Stream stream() const = 0;
  virtual std::unique_ptr<Event> create_event() = 0;

  /// Aligned to 256 bytes, or null if there is no room. May stall the whole device.
  virtual std::byte* allocate(Memory memory, std::size_t bytes) = 0;
  /// Waits for all the device's streams first.
  virtual void free(Memory memory, std::byte* data) noexcept = 0;

  /// Queues a copy between any two kinds of memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  /// Queues the kernel on the device's own stream, once for all. `drawings` is in device memory.
  virtual void draw(const Drawing* drawings, std::uint32_t count, std::uint32_t tiles) = 0;

  /// What decode() would make to cover `wanted`, or nothing if it would refuse the file. Requires
  /// one that Decoder::jpeg_for_gpu gave, and its extent as it is stored.
  virtual std::optional<image::Rect> region_for(image::Bytes jpeg, image::Extent extent,
                                                const image::Rect& wanted) = 0;
  /// Queues the decoding of regions that region_for() gave, on the device's own stream. No work on
  /// the targets may be pending. False if it refused a file after all, and then none is of any use.
  virtual bool decode(std::span<const JpegRegion> regions) = 0;

  /// For profilers. Ranges nest on the calling thread.
  virtual void begin_range(const char* name) noexcept = 0;
  virtual void end_range() noexcept = 0;
};

class Backend {
 public:
  /// Without an id, the calling thread's current device. An id that is not there is an Error that
  /// says how many are.
  virtual std::unique_ptr<Device> open(std::optional<int> id) = 0;
  /// Copies from any GPU's memory after what `stream` holds so far, and waits for it.
  virtual void download(void* to, const void* from, std::size_t bytes, Stream stream) = 0;

 protected:
  ~Backend() = default;
};

/// Marks a stage for profilers. Does nothing without a device.
class Range {
 public:
  Range(Device* device, const char* name) : device_(device) {
    if (device_ != nullptr) device_->begin_range(name);
  }
  ~Range() {
    if (device_ != nullptr) device_->end_range();
  }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;

 private:
  Device* device_;
};

}  // namespace feedline::gpu

/// The one symbol of a back end's library. The result lasts as long as the process.
extern "C" [[gnu::visibility("default")]] feedline::gpu::Backend* feedline_gpu_backend();
