#pragma once

#include <optional>

#include "image/codecs/codec.h"

namespace feedline::gpu::cuda {

/// The size of a JPEG of the kind that every nvJPEG back end decodes as libjpeg does: baseline, in
/// one scan, and grey or YCbCr with chroma at least half as dense as luma. Nothing for any other.
/// nvJPEG's own parser does not tell YCbCr from RGB.
std::optional<image::Extent> plain_jpeg_extent(image::Bytes file);

}  // namespace feedline::gpu::cuda
