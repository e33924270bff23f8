#pragma once

#include "image/affine.h"
#include "image/planes/border.h"

namespace feedline::image {

/// Takes the nearest, linear or cubic filter. The last two are within a level of Pillow's, which
/// computes in doubles. No number of `map` may exceed 2^31 in size, nor a factor 2^16.
void warp(const View& source, const Affine& map, Interpolation filter, const Fill& fill,
          const View& target);

}  // namespace feedline::image
