// The steps that shear, shift and rotate, as the automatic augmentations do.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "image/planes/warp.h"
#include "transforms/amount.h"

namespace feedline::transforms {
namespace {

using image::Affine;
using Mapping = std::function<Affine(double amount, image::Extent)>;

Step warping(const Json& step, Mapping mapping) {
  const Interpolation filter = filter_in(step);
  if (filter == Interpolation::kLanczos3) fail("a warp cannot have that `filter`");
  return [mapping = std::move(mapping), filter, amount = Amount(step.at("amount")),
          fill = step.at("fill").get<image::Fill>()](Canvas& canvas) {
    const Affine map = mapping(amount.draw(canvas.random), canvas.extent());
    canvas.redraw(canvas.extent(), canvas.channels(), [&](const auto& before, const auto& after) {
      image::warp(before, map, filter, fill, after);
    });
  };
}

const StepKind kRotate("rotate", [](const Json& step) {
  return warping(step, [](double degrees, image::Extent extent) {
    return Affine::rotation(degrees, extent, extent);
  });
});

const StepKind kShear("shear", [](const Json& step) {
  return warping(step, [vertically = step.at("vertically").get<bool>()](double slope, auto) {
    return vertically ? Affine{.yx = slope} : Affine{.xy = slope};
  });
});

/// The amount is in pixels, or with `relative` in shares of the image's side.
const StepKind kShift("shift", [](const Json& step) {
  return warping(step, [vertically = step.at("vertically").get<bool>(),
                        relative = step.at("relative").get<bool>(),
                        whole = step.at("whole").get<bool>()](double amount, image::Extent extent) {
    const double side = vertically ? extent.height : extent.width;
    double pixels = std::clamp(relative ? amount * side : amount, -2 * side, 2 * side);
    // The share was rounded to a float, which must not cost a whole pixel.
    if (whole) pixels = std::trunc(pixels * (1 + 2e-7));
    return vertically ? Affine{.y = pixels} : Affine{.x = pixels};
  });
});

}  // namespace
}  // namespace feedline::transforms
