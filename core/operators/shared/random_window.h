#pragma once

#include <cstdint>

#include "engine/graph/operator.h"
#include "image/memory/view.h"
#include "operators/shared/arguments.h"

namespace feedline {

/// The random crop of Inception-style training: a uniform share of the area, with a log-uniform
/// aspect ratio, anywhere in the image.
class RandomWindow {
 public:
  static ArgumentList arguments();

  explicit RandomWindow(const Arguments& arguments);

  /// Requires an image with pixels.
  image::Rect draw(image::Extent image, Random random) const;

 private:
  struct Range {
    Range(const Arguments& arguments, std::string_view name);
    double low, high;
  };

  image::Extent draw_extent(image::Extent image, Random& random) const;

  Range area_;
  Range aspect_ratio_;
  std::int64_t attempts_;
};

}  // namespace feedline
