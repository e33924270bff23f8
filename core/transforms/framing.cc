// The steps that resize, crop, pad and flip, with torchvision's sizes and offsets.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "transforms/step.h"

namespace feedline::transforms {
namespace {

using image::Extent;
using image::Rect;

constexpr double kLongestSide = image::kMaxPixels;

class Resizer {
 public:
  explicit Resizer(const Json& step)
      : filter_(filter_in(step)),
        like_(static_cast<Like>(
            option(step, "like", {"torch", "pillow", "pillow-12.2", "pillow-13"}))) {}

  void operator()(Canvas& canvas, Extent size) const {
    const auto convention =
        like_ == Like::kTorch ? image::Convention::kTorch : image::Convention::kPillow;
    canvas.resize(size, filter_, convention, goes_down_first(canvas.extent(), size));
  }

 private:
  enum class Like : std::uint8_t { kTorch, kPillow, kPillow12, kPillow13 };

  /// The order changes bicubic results by a dozen levels, and Pillow has had three rules for it.
  bool goes_down_first(Extent from, Extent to) const {
    if (to.height >= from.height) return false;
    if (like_ == Like::kPillow12) return from.height > 100.0 * from.width;
    return like_ == Like::kPillow13 && from.height - to.height > 2 * (from.width - to.width);
  }

  Interpolation filter_;
  Like like_;
};

/// The shorter side becomes `shorter`, unless that is 0 or the longer one would exceed `longest`.
Extent keeping_ratio(Extent extent, double shorter, double longest) {
  const auto [least, most] = std::minmax<double>({1.0 * extent.width, 1.0 * extent.height});
  double longer = shorter > 0 ? std::trunc(shorter * most / least) : most;
  if (shorter == 0 || longer > longest) {
    shorter = std::trunc(longest * (shorter > 0 ? shorter : least) / longer);
    longer = longest;
  }
  return extent.width <= extent.height ? checked_size(shorter, longer)
                                       : checked_size(longer, shorter);
}

const StepKind kResize("resize", [](const Json& step) -> Step {
  return [resize = Resizer(step), size = size_in(step)](Canvas& canvas) { resize(canvas, size); };
});

const StepKind kScale("scale", [](const Json& step) -> Step {
  return [resize = Resizer(step), shorter = number(step, "shorter", 0, kLongestSide),
          longest = number(step, "longest", 1, kLongestSide)](Canvas& canvas) {
    resize(canvas, keeping_ratio(canvas.extent(), shorter, longest));
  };
});

/// Keeps the ratio. With `inside` at 0 the result covers `size`, and at 1 it fits within it.
const StepKind kFit("fit", [](const Json& step) -> Step {
  return [resize = Resizer(step), size = size_in(step),
          inside = number(step, "inside", 0, 1)](Canvas& canvas) {
    const double width = canvas.extent().width, height = canvas.extent().height;
    const auto [least, most] = std::minmax({width / size.width, height / size.height});
    const double shrink = most * inside + least * (1 - inside);
    resize(canvas, checked_size(std::nearbyint(width / shrink), std::nearbyint(height / shrink)));
  };
});

/// If no window fits, it is the largest one in the centre that the ratios allow.
Rect random_window(Extent extent, const Range& area, const Range& ratio, Random& random) {
  for (int attempt = 0; attempt < Sides::kAttempts; ++attempt) {
    const auto [width, height] =
        Sides(extent.area() * random.uniform(area.low, area.high), ratio, random);
    if (width >= 1 && width <= extent.width && height >= 1 && height <= extent.height) {
      return placed_at_random(checked_size(width, height), extent, random);
    }
  }
  const auto [width, height] =
      checked_size(std::min<double>(extent.width, std::nearbyint(extent.height * ratio.high)),
                   std::min<double>(extent.height, std::nearbyint(extent.width / ratio.low)));
  return {(extent.width - width) / 2, (extent.height - height) / 2, width, height};
}

const StepKind kRandomWindow("random_window", [](const Json& step) -> Step {
  return [area = Range(step, "area"), ratio = Range(step, "ratio")](Canvas& canvas) {
    canvas.crop(random_window(canvas.extent(), area, ratio, canvas.random));
  };
});

/// Crops to a rectangle that may reach past the image.
class Framer {
 public:
  explicit Framer(const Json& step)
      : border_(static_cast<image::Border>(
            option(step, "border", {"constant", "edge", "reflect", "symmetric"}))),
        fill_(step.at("fill").get<image::Fill>()) {}

  void operator()(Canvas& canvas, const Rect& rect) const {
    const auto [width, height] = canvas.extent();
    if (rect.x >= 0 && rect.y >= 0 && rect.x + rect.width <= width &&
        rect.y + rect.height <= height) {
      return canvas.crop(rect);
    }
    canvas.redraw(rect.extent(), canvas.channels(), [&](const auto& before, const auto& after) {
      image::copy_with_border(before, rect.x, rect.y, border_, fill_, after);
    });
  }

 private:
  image::Border border_;
  image::Fill fill_;
};

const StepKind kPad("pad", [](const Json& step) -> Step {
  const auto side = [&](const char* name) {
    return static_cast<int>(number(step, name, 0, kLongestSide));
  };
  return [frame = Framer(step), left = side("left"), top = side("top"), right = side("right"),
          bottom = side("bottom")](Canvas& canvas) {
    const auto [width, height] =
        checked_size(canvas.extent().width + left + right, canvas.extent().height + top + bottom);
    frame(canvas, {-left, -top, width, height});
  };
});

/// An odd surplus is split at the even offset, and an odd lack leaves more padding at the end.
int centred(int size, int wanted) {
  return size < wanted ? (size - wanted) / 2
                       : static_cast<int>(std::nearbyint((size - wanted) / 2.0));
}

const StepKind kCenterCrop("center_crop", [](const Json& step) -> Step {
  return [frame = Framer(step), size = size_in(step)](Canvas& canvas) {
    const auto [width, height] = canvas.extent();
    frame(canvas,
          {centred(width, size.width), centred(height, size.height), size.width, size.height});
  };
});

/// With `pads`, an image that is too small is first padded on both sides by all that it lacks.
const StepKind kRandomCrop("random_crop", [](const Json& step) -> Step {
  return [frame = Framer(step), size = size_in(step),
          pads = step.at("pads").get<bool>()](Canvas& canvas) {
    const auto [width, height] = canvas.extent();
    const int across = std::max(size.width - width, 0), down = std::max(size.height - height, 0);
    if (!pads && (across > 0 || down > 0)) {
      fail_sample<ErrorKind::kValue>(
          "the image is {}x{}, smaller than the crop of {}x{}; resize it first, or give "
          "`pad_if_needed`",
          width, height, size.width, size.height);
    }
    const Rect rect =
        placed_at_random(size, {width + 2 * across, height + 2 * down}, canvas.random);
    frame(canvas, {rect.x - across, rect.y - down, size.width, size.height});
  };
});

const StepKind kFlip("flip", [](const Json& step) -> Step {
  return [vertically = step.at("vertically").get<bool>()](Canvas& canvas) {
    canvas.flip(!vertically, vertically);
  };
});

}  // namespace
}  // namespace feedline::transforms
