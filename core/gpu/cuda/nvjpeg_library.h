#pragma once

#include <nvjpeg.h>

#include "gpu/cuda/symbol.h"

namespace feedline::gpu::cuda {

/// The part of nvJPEG that we call.
struct Nvjpeg {
  void* library = nullptr;
  FEEDLINE_SYMBOL(create, nvjpegCreateEx);
  FEEDLINE_SYMBOL(destroy, nvjpegDestroy);
  FEEDLINE_SYMBOL(set_device_padding, nvjpegSetDeviceMemoryPadding);
  FEEDLINE_SYMBOL(set_pinned_padding, nvjpegSetPinnedMemoryPadding);

  FEEDLINE_SYMBOL(create_parser, nvjpegJpegStreamCreate);
  FEEDLINE_SYMBOL(destroy_parser, nvjpegJpegStreamDestroy);
  FEEDLINE_SYMBOL(parse, nvjpegJpegStreamParse);
  FEEDLINE_SYMBOL(supports, nvjpegDecodeBatchedSupportedEx);

  FEEDLINE_SYMBOL(create_params, nvjpegDecodeParamsCreate);
  FEEDLINE_SYMBOL(destroy_params, nvjpegDecodeParamsDestroy);
  FEEDLINE_SYMBOL(set_format, nvjpegDecodeParamsSetOutputFormat);
  FEEDLINE_SYMBOL(set_orientation, nvjpegDecodeParamsSetExifOrientation);
  FEEDLINE_SYMBOL(set_region, nvjpegDecodeParamsSetROI);

  FEEDLINE_SYMBOL(create_state, nvjpegJpegStateCreate);
  FEEDLINE_SYMBOL(destroy_state, nvjpegJpegStateDestroy);
  FEEDLINE_SYMBOL(preallocate, nvjpegDecodeBatchedPreAllocate);
  FEEDLINE_SYMBOL(begin_batch, nvjpegDecodeBatchedInitialize);
  FEEDLINE_SYMBOL(decode_whole, nvjpegDecodeBatched);
  FEEDLINE_SYMBOL(decode_regions, nvjpegDecodeBatchedEx);
};

/// Returns null if nvJPEG is not installed. The library is never unloaded.
const Nvjpeg* load_nvjpeg();

}  // namespace feedline::gpu::cuda
