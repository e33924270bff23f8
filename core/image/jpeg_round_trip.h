#pragma once

#include "image/memory/view.h"

namespace feedline::image {

/// Saves 8-bit RGB pixels as a 4:2:0 JPEG of this quality, and decodes that into `target`. Throws
/// BadSample if a side is empty or longer than a JPEG's may be.
void jpeg_round_trip(const View& source, int quality, const View& target);

}  // namespace feedline::image
