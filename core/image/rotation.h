#pragma once

#include <optional>

#include "image/memory/view.h"

namespace feedline::image {

struct Rotation {
  /// Anticlockwise, about the centres of both images.
  double radians = 0;
  /// Whether to take the nearest pixel, or blend four.
  bool nearest = false;
  /// The value of pixels outside the source. Without it, the source's edge is repeated.
  std::optional<float> surround;
};

/// Requires a source that is not empty, and a target with as many channels. Their types may differ.
void rotate(const View& source, const Rotation& rotation, const View& target);

}  // namespace feedline::image
