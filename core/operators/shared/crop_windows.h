#pragma once

#include <array>
#include <optional>

#include "operators/shared/arguments.h"
#include "operators/shared/boxes.h"

namespace feedline {

/// A candidate crop. It is in pixels if `crop_shape` was given, and otherwise in image fractions.
struct CropWindow {
  using Pair = std::array<double, 2>;

  Pair anchor{0, 0}, shape{1, 1};
  /// The size of the whole image, in the same unit.
  Pair whole{1, 1};

  Box relative() const {
    const auto share = [&](double at, int axis) { return static_cast<float>(at / whole[axis]); };
    return {share(anchor[0], 0), share(anchor[1], 1), share(anchor[0] + shape[0], 0),
            share(anchor[1] + shape[1], 1)};
  }
};

/// Draws the candidate windows for random_bbox_crop. It does not look at the boxes.
class CropWindows {
 public:
  static ArgumentList arguments();
  explicit CropWindows(const Arguments& arguments);

  /// Returns nullopt if the shape that was drawn is outside the `aspect_ratio` range.
  std::optional<CropWindow> draw(const Sample& sample, Random& random) const;

 private:
  using Pair = CropWindow::Pair;

  static Pair range_of(const Arguments& arguments, std::string_view name);
  Pair extent(const Parameter& shape, const Sample& sample) const;
  std::optional<Pair> draw_shape(const Sample& sample, Random& random) const;

  Pair scaling_, aspect_ratio_;
  Parameter crop_shape_, input_shape_;
  bool height_first_;
};

}  // namespace feedline
