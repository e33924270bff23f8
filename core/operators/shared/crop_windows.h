#pragma once

#include <array>
#include <optional>

#include "operators/shared/arguments.h"
#include "operators/shared/boxes.h"

namespace feedline {

/// In pixels if its shape is fixed, and as shares of the image otherwise.
struct CropWindow {
  /// Along x and y.
  using Pair = std::array<double, 2>;

  Pair anchor{0, 0}, shape{1, 1};
  /// What the whole image measures in the same unit.
  Pair whole{1, 1};

  Box relative() const {
    const auto share = [&](double at, int axis) { return static_cast<float>(at / whole[axis]); };
    return {share(anchor[0], 0), share(anchor[1], 1), share(anchor[0] + shape[0], 0),
            share(anchor[1] + shape[1], 1)};
  }
};

/// Draws the windows that a detector's crop chooses among, with no regard to boxes.
class CropWindows {
 public:
  static ArgumentList arguments();
  explicit CropWindows(const Arguments& arguments);

  /// Nothing if the shape that was drawn misses the aspect ratio.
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
