#pragma once

#include "image/memory/view.h"

namespace feedline::image {

/// Takes a point of the target to the point of the source that shows there. Pixel i covers
/// [i, i + 1).
struct Affine {
  double xx = 1, xy = 0, x = 0;
  double yx = 0, yy = 1, y = 0;

  /// Anticlockwise, with the source's centre at the target's.
  static Affine rotation(double degrees, Extent source, Extent target);
};

}  // namespace feedline::image
