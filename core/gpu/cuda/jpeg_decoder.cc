#include "gpu/cuda/jpeg_decoder.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/arithmetic.h"
#include "gpu/failure.h"

namespace feedline::gpu::cuda {
namespace {

using image::Extent;
using image::Rect;

#ifdef NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION
constexpr unsigned kFlags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;  // As libjpeg does.
#else
constexpr unsigned kFlags = NVJPEG_FLAGS_DEFAULT;
#endif
constexpr nvjpegOutputFormat_t kFormat = NVJPEG_OUTPUT_RGBI;
/// nvJPEG reallocates its buffers when they are too small. This much headroom makes that rare.
constexpr std::size_t kDevicePadding = std::size_t{16} << 20;
constexpr std::size_t kPinnedPadding = std::size_t{8} << 20;
/// The CPU decodes anything smaller in less time than it takes to hand it over.
constexpr int kShortestSide = 64;
/// nvJPEG may hold every image of a batch whole, in memory that the model needs.
constexpr std::int64_t kMostPixels = std::int64_t{4096} * 4096;

void check(nvjpegStatus_t status, const char* call) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  fail_device(
      "{} failed with status {}; {}", call, static_cast<int>(status),
      status == NVJPEG_STATUS_ALLOCATOR_FAILURE
          ? "it is out of memory, so lower `batch_size` or leave feedline more of the GPU's memory"
          : "upgrade nvJPEG and the driver, or give the decoder device=\"cpu\"");
}

/// Widens a region, because it must start at a chroma sample and upsampling reads its neighbours.
Rect in_whole_blocks(const Rect& wanted, Extent extent) {
  constexpr int kBlock = 16, kMargin = 2;
  const auto start = [](int at) { return std::max(at - kMargin, 0) / kBlock * kBlock; };
  const auto end = [](int at, int limit) {
    return std::min(round_up(at + kMargin, kBlock), limit);
  };
  const int x = start(wanted.x), y = start(wanted.y);
  return {x, y, end(wanted.x + wanted.width, extent.width) - x,
          end(wanted.y + wanted.height, extent.height) - y};
}

}  // namespace

std::unique_ptr<JpegDecoder> JpegDecoder::create(const Nvjpeg& api, Device& device) {
  for (const nvjpegBackend_t backend : {NVJPEG_BACKEND_HARDWARE, NVJPEG_BACKEND_GPU_HYBRID}) {
    nvjpegHandle_t handle = nullptr;
    const nvjpegStatus_t status = api.create(backend, nullptr, nullptr, kFlags, &handle);
    if (status == NVJPEG_STATUS_SUCCESS) {
      return std::make_unique<JpegDecoder>(api, device, handle, backend == NVJPEG_BACKEND_HARDWARE);
    }
    if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) check(status, "nvjpegCreateEx");
  }
  return nullptr;
}

JpegDecoder::JpegDecoder(const Nvjpeg& api, Device& device, nvjpegHandle_t handle,
                         bool has_hardware)
    : api_(api), device_(device), handle_(handle, api.destroy), has_hardware_(has_hardware) {
  check(api_.set_device_padding(kDevicePadding, handle), "nvjpegSetDeviceMemoryPadding");
  check(api_.set_pinned_padding(kPinnedPadding, handle), "nvjpegSetPinnedMemoryPadding");
}

JpegDecoder::Params JpegDecoder::create_params() const {
  nvjpegDecodeParams_t created = nullptr;
  check(api_.create_params(handle_.get(), &created), "nvjpegDecodeParamsCreate");
  Params params(created, api_.destroy_params);
  check(api_.set_format(created, kFormat), "nvjpegDecodeParamsSetOutputFormat");
  check(api_.set_orientation(created, NVJPEG_ORIENTATION_NORMAL),
        "nvjpegDecodeParamsSetExifOrientation");
  return params;
}

void JpegDecoder::set_region(const Params& params, const Rect& region) const {
  check(api_.set_region(params.get(), region.x, region.y, region.width, region.height),
        "nvjpegDecodeParamsSetROI");
}

JpegDecoder::Parser JpegDecoder::take_parser() {
  const std::lock_guard lock(parsers_mutex_);
  if (parsers_.empty()) {
    nvjpegJpegStream_t stream = nullptr;
    check(api_.create_parser(handle_.get(), &stream), "nvjpegJpegStreamCreate");
    return {{stream, api_.destroy_parser}, create_params()};
  }
  Parser parser = std::move(parsers_.back());
  parsers_.pop_back();
  return parser;
}

std::optional<Rect> JpegDecoder::region_for(image::Bytes jpeg, Extent extent, const Rect& wanted) {
  if (std::min(extent.width, extent.height) < kShortestSide || extent.area() > kMostPixels) {
    return std::nullopt;
  }
  const Rect region =
      has_hardware_ ? in_whole_blocks(wanted, extent) : Rect{0, 0, extent.width, extent.height};

  // Parse the whole file: a stray marker rejects one image here, but a whole batch in decode().
  Parser parser = take_parser();
  bool accepted = api_.parse(handle_.get(), jpeg.data(), jpeg.size(), /*save_metadata=*/0,
                             /*save_stream=*/0, parser.stream.get()) == NVJPEG_STATUS_SUCCESS;
  if (accepted && has_hardware_) {
    set_region(parser.params, region);
    int objection = -1;
    accepted = api_.supports(handle_.get(), parser.stream.get(), parser.params.get(), &objection) ==
                   NVJPEG_STATUS_SUCCESS &&
               objection == 0;
  }
  const std::lock_guard lock(parsers_mutex_);
  parsers_.push_back(std::move(parser));
  return accepted ? std::optional(region) : std::nullopt;
}

JpegDecoder::DecodeSlot::~DecodeSlot() try { end->wait(); } catch (const std::exception&) {
  return;  // A stream that has failed runs nothing more.
}

std::unique_ptr<JpegDecoder::DecodeSlot> JpegDecoder::create_slot(int batch_size) const {
  std::unique_ptr<Event> end = device_.create_event();
  nvjpegJpegState_t state = nullptr;
  check(api_.create_state(handle_.get(), &state), "nvjpegJpegStateCreate");
  std::unique_ptr<DecodeSlot> slot(new DecodeSlot{{state, api_.destroy_state}, std::move(end)});
  if (has_hardware_) {
    // Preallocating any size makes the hardware decoder keep its memory in a pool that grows.
    check(api_.preallocate(handle_.get(), state, batch_size, 1, 1, NVJPEG_CSS_444, kFormat),
          "nvjpegDecodeBatchedPreAllocate");
  }
  return slot;
}

nvjpegStatus_t JpegDecoder::submit(DecodeSlot& slot, std::span<const JpegRegion> regions) const {
  slot.files.clear();
  slot.sizes.clear();
  slot.targets.clear();
  for (const auto& [file, region, target, pitch] : regions) {
    if (has_hardware_) {
      if (slot.params.size() == slot.files.size()) {
        slot.params.push_back(slot.owned_params.emplace_back(create_params()).get());
      }
      set_region(slot.owned_params[slot.files.size()], region);
    }
    slot.files.push_back(file.data());
    slot.sizes.push_back(file.size());
    slot.targets.push_back({{reinterpret_cast<unsigned char*>(target)}, {pitch}});
  }
  check(api_.begin_batch(handle_.get(), slot.state.get(), static_cast<int>(regions.size()),
                         /*max_cpu_threads=*/1, kFormat),
        "nvjpegDecodeBatchedInitialize");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* stream = reinterpret_cast<cudaStream_t>(device_.stream());
  if (has_hardware_) {
    return api_.decode_regions(handle_.get(), slot.state.get(), slot.files.data(),
                               slot.sizes.data(), slot.targets.data(), slot.params.data(), stream);
  }
  return api_.decode_whole(handle_.get(), slot.state.get(), slot.files.data(), slot.sizes.data(),
                           slot.targets.data(), stream);
}

bool JpegDecoder::decode(std::span<const JpegRegion> regions) {
  if (regions.empty()) return true;
  const std::lock_guard lock(slots_mutex_);
  std::swap(slots_[0], slots_[1]);
  std::unique_ptr<DecodeSlot>& slot = slots_[0];
  if (slot) {
    slot->end->wait();
  } else {
    slot = create_slot(static_cast<int>(regions.size()));
  }
  const nvjpegStatus_t status = submit(*slot, regions);
  slot->end->record(device_.stream());
  if (status == NVJPEG_STATUS_SUCCESS) return true;

  // A damaged file can cause nearly any status. If the GPU itself has failed, this wait throws.
  slot->end->wait();
  slot.reset();  // Nothing of a half-done batch may write to the targets later.
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) check(status, "nvjpegDecodeBatched");
  return false;
}

}  // namespace feedline::gpu::cuda
