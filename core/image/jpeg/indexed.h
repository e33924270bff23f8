#pragma once

#include <optional>

#include "image/jpeg/frame.h"
#include "image/jpeg/index_store.h"
#include "image/memory/scratch.h"

namespace feedline::image::jpeg {

/// The region's pixels, in `pixels`, exactly as libjpeg-turbo gives them; nothing if the file is
/// irregular. `channels` is the frame's, or 1 for the luma alone. A file that the store does not
/// know is read to its end and added.
std::optional<View> read_indexed(Bytes file, const Frame& frame, const Rect& region, int channels,
                                 IndexStore& store, Scratch& pixels);

}  // namespace feedline::image::jpeg
