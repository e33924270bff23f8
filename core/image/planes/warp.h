#pragma once

#include "image/planes/border.h"

namespace feedline::image {

/// Takes a point of the target to the point of the source that shows there. Pixel i covers
/// [i, i + 1).
struct Affine {
  double xx = 1, xy = 0, x = 0;
  double yx = 0, yy = 1, y = 0;

  /// Anticlockwise, about the centre.
  static Affine rotation(double degrees, Extent extent);
};

/// Takes the nearest, linear or cubic filter. The last two are within a level of Pillow's, which
/// computes in doubles. No number of `map` may exceed 2^31 in size, nor a factor 2^16.
void warp(const View& source, const Affine& map, Interpolation filter, const Fill& fill,
          const View& target);

}  // namespace feedline::image
