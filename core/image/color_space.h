#pragma once

#include "image/memory/scratch.h"
#include "image/memory/view.h"

namespace feedline::image {

/// 8-bit pixels in another colour space: the same memory where reordering the channels will do,
/// and otherwise that of `scratch`. Requires the channels of `from`, and neither space kAnyData.
View convert(const View& pixels, ColorSpace from, ColorSpace to, Scratch& scratch);

}  // namespace feedline::image
