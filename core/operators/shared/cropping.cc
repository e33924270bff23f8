#include "operators/shared/cropping.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/fail.h"
#include "operators/shared/pending_image.h"

namespace feedline {

ArgumentList Cropping::arguments() {
  return {
      {.name = "crop",
       .type = ArgumentType::kFloats,
       .doc = "The window's [height, width]. Zero, or no size at all, means the image's own.",
       .per_sample = true},
      {.name = "crop_h",
       .type = ArgumentType::kFloat,
       .doc = "The window's height. Give it with `crop_w`, in place of `crop`.",
       .per_sample = true},
      {.name = "crop_w",
       .type = ArgumentType::kFloat,
       .doc = "The window's width. Give it with `crop_h`, in place of `crop`.",
       .per_sample = true},
      {.name = "crop_pos_x",
       .type = ArgumentType::kFloat,
       .doc = "Where the window lies, from 0 at the left edge to 1 at the right.",
       .default_value = 0.5,
       .per_sample = true},
      {.name = "crop_pos_y",
       .type = ArgumentType::kFloat,
       .doc = "Where the window lies, from 0 at the top edge to 1 at the bottom.",
       .default_value = 0.5,
       .per_sample = true},
      {.name = "rounding",
       .type = ArgumentType::kString,
       .doc = R"(How the window's corner becomes a whole pixel: "round" or "truncate".)",
       .default_value = std::string("round")},
      {.name = "out_of_bounds_policy",
       .type = ArgumentType::kString,
       .doc = R"(For a window larger than the image: "error", "pad" or "trim_to_shape".)",
       .default_value = std::string("error")},
      {.name = "fill_values",
       .type = ArgumentType::kFloats,
       .doc = "What padding holds in the result: one value, or one for each channel.",
       .default_value = std::vector{0.0}},
  };
}

Cropping::Cropping(const Arguments& arguments)
    : size_(arguments.parameter("crop")),
      width_(arguments.parameter("crop_w")),
      height_(arguments.parameter("crop_h")),
      position_x_(arguments.parameter("crop_pos_x")),
      position_y_(arguments.parameter("crop_pos_y")),
      policy_(static_cast<Policy>(
          choice(arguments, "out_of_bounds_policy", {"error", "pad", "trim_to_shape"}))),
      truncate_(choice(arguments, "rounding", {"round", "truncate"}) == 1),
      fill_values_(arguments.get<std::vector<double>>("fill_values")) {
  if (width_.present() != height_.present() || (size_.present() && width_.present())) {
    fail<ErrorKind::kValue>("give either `crop`, or both `crop_h` and `crop_w`");
  }
}

image::Extent Cropping::size(image::Extent image, const Sample& sample) const {
  HeightAndWidth given{};
  if (size_.present()) given = height_and_width("crop", size_.list(sample));
  if (width_.present()) given = {height_.scalar(sample), width_.scalar(sample)};
  return checked_extent(given.width < 1 ? image.width : given.width,
                        given.height < 1 ? image.height : given.height);
}

int Cropping::offset(double position, int slack) const {
  if (!(0 <= position && position <= 1)) {
    fail<ErrorKind::kValue>("`crop_pos_x` and `crop_pos_y` must be from 0 to 1, got {}", position);
  }
  // Single precision makes borderline positions round as they do in DALI.
  const double exact = static_cast<double>(static_cast<float>(position)) * slack;
  return static_cast<int>(truncate_ ? exact : std::round(exact));
}

Cropping::Canvas Cropping::apply(image::Plan& plan, const Sample& sample) const {
  const image::Extent image = plan.extent();
  const image::Extent window = size(image, sample);
  const image::Extent kept{std::min(window.width, image.width),
                           std::min(window.height, image.height)};
  if (kept != window && policy_ == Policy::kError) {
    fail_sample(
        "a window of {}x{} does not fit in an image of {}x{}; resize the image first, or set "
        "`out_of_bounds_policy`",
        window.width, window.height, image.width, image.height);
  }
  const int x = offset(position_x_.scalar(sample), image.width - window.width);
  const int y = offset(position_y_.scalar(sample), image.height - window.height);
  plan.crop({std::max(x, 0), std::max(y, 0), kept.width, kept.height});
  if (policy_ != Policy::kPad) return {kept, {0, 0, kept.width, kept.height}};
  return {window, {std::max(-x, 0), std::max(-y, 0), kept.width, kept.height}};
}

void Cropping::finish(Sample& sample, image::Plan& plan, const Canvas& canvas, int channels,
                      image::Finish finish) const {
  const auto fill_value = [&](int c) {
    return for_channel("fill_values", fill_values_, c, channels);
  };
  if (!canvas.is_padded()) {
    for (int c = plan.channels(); c < channels; ++c) finish.padding.push_back(fill_value(c));
    return finish_image(sample, plan, finish);
  }
  const auto target = allocate_image(sample, finish.dtype, canvas.extent, channels, finish.planar);
  for (int c = 0; c < channels; ++c) fill(target.with_channels(c, 1), fill_value(c));
  plan.render(target.cropped(canvas.inside).with_channels(0, plan.channels()),
              finish.normalizations);
}

}  // namespace feedline
