#include "transforms/canvas.h"

#include "base/fail.h"

namespace feedline::transforms {

void Canvas::crop(const image::Rect& rect) {
  plan_.crop(rect);
  is_rendered_ = false;
}

void Canvas::flip(bool horizontally, bool vertically) {
  plan_.flip(horizontally, vertically);
  is_rendered_ = false;
}

void Canvas::resize(image::Extent size, Interpolation filter, image::Convention convention,
                    bool down_first) {
  if (size == extent()) return;
  // Left to itself, the plan would render into a layout that the exact resampler cannot write.
  if (!plan_.only_moves()) planes();
  const auto along = [&](int inputs, int outputs, bool first) {
    return image::Resampling{0,    static_cast<double>(inputs), outputs, filter, true, convention,
                             first};
  };
  plan_.resize(along(extent().width, size.width, !down_first),
               along(extent().height, size.height, down_first), DType::kUInt8);
  is_rendered_ = false;
}

image::View Canvas::planes() {
  if (!is_rendered_) {
    replace(extent(), channels(), [&](const image::View& target) { plan_.render(target); });
  }
  return planes_;
}

image::Extent checked_size(double width, double height) {
  if (!(width >= 1 && height >= 1 && width * height <= image::kMaxPixels)) {
    fail_sample<ErrorKind::kValue>(
        "cannot make an image of {}x{}: it must have from 1 to {} pixels", width, height,
        image::kMaxPixels);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace feedline::transforms
