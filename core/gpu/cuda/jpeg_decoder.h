#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/cuda/nvjpeg_library.h"
#include "gpu/device.h"

namespace feedline::gpu::cuda {

/// Device::region_for and Device::decode, by nvJPEG: regions by the card's hardware decoder if it
/// has one, and otherwise whole images by its cores. The device's context must be current
/// throughout.
class JpegDecoder {
 public:
  /// Null if nvJPEG cannot work on this card. Both arguments must outlive it.
  static std::unique_ptr<JpegDecoder> create(const Nvjpeg& api, Device& device);

  JpegDecoder(const Nvjpeg& api, Device& device, nvjpegHandle_t handle, bool has_hardware);

  std::optional<image::Rect> region_for(image::Bytes jpeg, image::Extent extent,
                                        const image::Rect& wanted);
  /// The targets must be idle already: the H100's hardware is reported to write them without
  /// waiting for what the stream holds, though the stream does wait for it.
  bool decode(std::span<const JpegRegion> regions);

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, nvjpegStatus_t (*)(Handle)>;
  using Params = Owned<nvjpegDecodeParams_t>;

  /// For one thread at a time.
  struct Parser {
    Owned<nvjpegJpegStream_t> stream;
    Params params;
  };

  /// All that nvJPEG may read until the stream has passed a batch.
  struct DecodeSlot {
    ~DecodeSlot();

    Owned<nvjpegJpegState_t> state;
    std::unique_ptr<Event> end;
    std::vector<Params> owned_params;
    std::vector<nvjpegDecodeParams_t> params;
    std::vector<const unsigned char*> files;
    std::vector<std::size_t> sizes;
    std::vector<nvjpegImage_t> targets;
  };

  Params create_params() const;
  void set_region(const Params& params, const image::Rect& region) const;
  Parser take_parser();
  std::unique_ptr<DecodeSlot> create_slot(int batch_size) const;
  nvjpegStatus_t submit(DecodeSlot& slot, std::span<const JpegRegion> regions) const;

  const Nvjpeg& api_;
  Device& device_;
  const Owned<nvjpegHandle_t> handle_;
  const bool has_hardware_;

  std::mutex parsers_mutex_;
  std::vector<Parser> parsers_;

  std::mutex slots_mutex_;
  /// Used in turn, so that one batch is prepared while the last is decoded.
  std::array<std::unique_ptr<DecodeSlot>, 2> slots_;
};

}  // namespace feedline::gpu::cuda
