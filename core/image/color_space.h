#pragma once

#include "image/memory/scratch.h"
#include "image/memory/view.h"

namespace feedline::image {

/// Converts uint8 or float32 levels of up to 255. The result is a view of `pixels` if reordering
/// channels is enough, and is otherwise in `scratch`. Requires the channels of `from`; neither
/// space may be kAnyData.
View convert(const View& pixels, ColorSpace from, ColorSpace to, Scratch& scratch);

}  // namespace feedline::image
