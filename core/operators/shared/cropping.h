#pragma once

#include <cstdint>
#include <vector>

#include "engine/graph/operator.h"
#include "image/plan.h"
#include "operators/shared/arguments.h"
#include "operators/shared/cutting.h"
#include "operators/shared/image_stack.h"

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
  Canvas apply(image::Plan& plan, const Sample& sample, bool mirrors = false,
               bool has_depth = false) const;

  /// Renders the plan as output 0, padded to the canvas's size and to `channels` channels.
  void finish(Sample& sample, image::Plan& plan, const Canvas& canvas, int channels,
              image::Finish finish) const;
  /// Does both for each image of a stack, and crops its depth. An empty layout means the stack's.
  void crop_stack(Sample& sample, const ImageStack& source, bool mirrors, int channels,
                  const image::Finish& finish, std::string_view layout) const;

 private:
  /// Along one axis.
  struct Window {
    int size;
    /// The part of the input that it shows, and where in it that starts.
    image::Interval kept;
    int margin;
  };

  Sides size(bool has_depth, const Sample& sample) const;
  Window window(int input, double size, const Parameter& position, const Sample& sample) const;
  double fill_value(int channel, int channels) const;
  void draw(image::Plan& plan, const Canvas& canvas, const image::Finish& finish,
            const image::View& target) const;

  Parameter size_, width_, height_, depth_, position_x_, position_y_, position_z_;
  Cutting cutting_;
  bool truncate_;
};

}  // namespace feedline
