#pragma once

#include <cstdint>
#include <vector>

#include "engine/graph/operator.h"
#include "image/plan.h"
#include "operators/shared/arguments.h"

namespace feedline {

/// The arguments and logic that `crop` and `crop_mirror_normalize` share.
class Cropping {
 public:
  /// A window that may reach beyond the image.
  struct Canvas {
    image::Extent extent;
    /// Where the image lies in it.
    image::Rect inside;

    bool is_padded() const { return inside.extent() != extent; }
  };

  static ArgumentList arguments();

  explicit Cropping(const Arguments& arguments);

  /// Crops the plan to the part of this sample's window that is inside the image.
  Canvas apply(image::Plan& plan, const Sample& sample) const;

  /// Renders the plan as output 0, padded to the canvas's size and to `channels` channels.
  void finish(Sample& sample, image::Plan& plan, const Canvas& canvas, int channels,
              image::Finish finish) const;

 private:
  enum class Policy : std::uint8_t { kError, kPad, kTrim };

  image::Extent size(image::Extent image, const Sample& sample) const;
  int offset(double position, int slack) const;

  Parameter size_, width_, height_, position_x_, position_y_;
  Policy policy_;
  bool truncate_;
  std::vector<double> fill_values_;
};

}  // namespace feedline
