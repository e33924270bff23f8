#include "image/memory/scratch.h"

#include <array>
#include <utility>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

namespace feedline::image {
namespace {

constexpr std::size_t kLargestKept = std::size_t{16} << 20;
constexpr std::size_t kCacheLine = 64;

// A stack, so that nested Scratch objects each get back the block that they had last time.
thread_local std::array<Scratch::Block, 8> free_blocks;
thread_local std::size_t free_count = 0;

}  // namespace

Scratch::Scratch() {
  if (free_count > 0) block_ = std::move(free_blocks[--free_count]);
}

Scratch::~Scratch() {
  if (block_.size > kLargestKept) block_ = {};
  if (free_count < free_blocks.size()) free_blocks[free_count++] = std::move(block_);
}

View Scratch::image(Extent extent, int channels, DType dtype) {
  const std::size_t bytes = extent.area() * channels * size_of(dtype);
  std::size_t room = bytes + kCacheLine;
  if (block_.size < room) block_ = {std::make_unique_for_overwrite<std::byte[]>(room), room};
  void* start = block_.data.get();
  std::align(kCacheLine, bytes, start, room);
  // Without this, ASan would miss an overrun into the spare room that a larger image left.
  ASAN_POISON_MEMORY_REGION(block_.data.get(), block_.size);
  ASAN_UNPOISON_MEMORY_REGION(start, bytes);
  return View::interleaved(static_cast<std::byte*>(start), dtype, extent, channels);
}

View Scratch::planes(Extent extent, int channels) {
  return View::planar(image(extent, channels).data, DType::kUInt8, extent, channels);
}

View Scratch::copy_of(const View& view) {
  const View packed = image(view.extent, view.channels, view.dtype);
  copy(view, packed);
  return packed;
}

}  // namespace feedline::image
