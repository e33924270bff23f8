#pragma once

#include <optional>

#include "image/affine.h"

namespace feedline::image {

/// Follows DALI, which unlike Pillow blends the image's edge with what surrounds it.
struct Warping {
  /// Whether to take the nearest pixel, or blend four.
  bool nearest = false;
  /// The value of pixels outside the source. Without it, the source's edge is repeated.
  std::optional<float> surround;

  /// Requires a source that is not empty, and a target with as many channels. Their types may
  /// differ.
  void operator()(const View& source, const Affine& map, const View& target) const;
};

}  // namespace feedline::image
