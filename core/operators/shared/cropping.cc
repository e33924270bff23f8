#include "operators/shared/cropping.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/fail.h"
#include "base/saturate.h"
#include "operators/shared/pending_image.h"

namespace feedline {

ArgumentList Cropping::arguments() {
  return joined(
      {{
           {.name = "crop",
            .type = ArgumentType::kFloats,
            .doc = "The window's [height, width] or [depth, height, width]. Zero, or no size at "
                   "all, means the image's own.",
            .per_sample = true},
           {.name = "crop_h",
            .type = ArgumentType::kFloat,
            .doc = "The window's height. Give it with `crop_w`, in place of `crop`.",
            .per_sample = true},
           {.name = "crop_w",
            .type = ArgumentType::kFloat,
            .doc = "The window's width. Give it with `crop_h`, in place of `crop`.",
            .per_sample = true},
           {.name = "crop_d",
            .type = ArgumentType::kFloat,
            .doc = "The window's depth in a volume. Give it with `crop_h` and `crop_w`.",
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
           {.name = "crop_pos_z",
            .type = ArgumentType::kFloat,
            .doc = "Where the window lies in a volume, from 0 at the front to 1 at the back.",
            .default_value = 0.5,
            .per_sample = true},
           {.name = "rounding",
            .type = ArgumentType::kString,
            .doc = R"(How the window's corner becomes a whole pixel: "round" or "truncate".)",
            .default_value = std::string("round")},
       },
       Cutting::arguments()});
}

Cropping::Cropping(const Arguments& arguments)
    : size_(arguments.parameter("crop")),
      width_(arguments.parameter("crop_w")),
      height_(arguments.parameter("crop_h")),
      depth_(arguments.parameter("crop_d")),
      position_x_(arguments.parameter("crop_pos_x")),
      position_y_(arguments.parameter("crop_pos_y")),
      position_z_(arguments.parameter("crop_pos_z")),
      cutting_(arguments),
      truncate_(choice(arguments, "rounding", {"round", "truncate"}) == 1) {
  if (width_.present() != height_.present() ||
      (size_.present() && (width_.present() || depth_.present()))) {
    fail<ErrorKind::kValue>("give either `crop`, or both `crop_h` and `crop_w`");
  }
}

Sides Cropping::size(bool has_depth, const Sample& sample) const {
  if (size_.present()) {
    const std::vector<double> given = size_.list(sample);
    return spatial_sides("crop", given, has_depth && given.size() == 3);
  }
  const auto side = [&](const Parameter& own) { return own.present() ? own.scalar(sample) : 0; };
  return {side(depth_), side(height_), side(width_)};
}

Cropping::Window Cropping::window(int input, double size, const Parameter& position,
                                  const Sample& sample) const {
  const int wanted = size < 1 ? input : checked_extent(size, 1).width,
            kept = std::min(wanted, input);
  const double share = position.scalar(sample);
  if (!(0 <= share && share <= 1)) {
    fail<ErrorKind::kValue>(
        "`crop_pos_x`, `crop_pos_y` and `crop_pos_z` must be from 0 to 1, got {}", share);
  }
  // Single precision makes borderline positions round as they do in DALI.
  const double exact = static_cast<double>(static_cast<float>(share)) * (input - wanted);
  const int first = static_cast<int>(truncate_ ? exact : std::round(exact));
  if (cutting_.policy() == Cutting::Policy::kTrim) return {kept, {std::max(first, 0), kept}, 0};
  return {wanted, {std::max(first, 0), kept}, std::max(-first, 0)};
}

Cropping::Canvas Cropping::apply(image::Plan& plan, const Sample& sample, bool mirrors,
                                 bool has_depth) const {
  const image::Extent image = plan.extent();
  const Sides given = size(has_depth, sample);
  const Window x = window(image.width, given.width, position_x_, sample);
  const Window y = window(image.height, given.height, position_y_, sample);
  const Canvas canvas{
      checked_extent(x.size, y.size),
      {mirrors ? x.size - x.margin - x.kept.size : x.margin, y.margin, x.kept.size, y.kept.size}};
  if (canvas.is_padded() && cutting_.policy() == Cutting::Policy::kError) {
    fail_sample(
        "a window of {}x{} does not fit in an image of {}x{}; resize the image first, or set "
        "`out_of_bounds_policy`",
        x.size, y.size, image.width, image.height);
  }
  plan.crop({x.kept.first, y.kept.first, x.kept.size, y.kept.size});
  plan.flip(mirrors, false);
  return canvas;
}

double Cropping::fill_value(int channel, int channels) const {
  return for_channel("fill_values", cutting_.fill_values(), channel, channels);
}

void Cropping::draw(image::Plan& plan, const Canvas& canvas, const image::Finish& finish,
                    const image::View& target) const {
  for (int c = canvas.is_padded() ? 0 : plan.channels(); c < target.channels; ++c) {
    fill(target.with_channels(c, 1), fill_value(c, target.channels));
  }
  plan.render(target.cropped(canvas.inside).with_channels(0, plan.channels()),
              finish.normalizations);
}

void Cropping::finish(Sample& sample, image::Plan& plan, const Canvas& canvas, int channels,
                      image::Finish finish) const {
  if (canvas.is_padded()) {
    return draw(plan, canvas, finish,
                allocate_image(sample, finish.dtype, canvas.extent, channels, finish.planar));
  }
  for (int c = plan.channels(); c < channels; ++c) {
    dispatch(finish.dtype, [&]<typename T>(T) {
      finish.padding.push_back(saturate<double>(as_filler<T>(fill_value(c, channels))));
    });
  }
  finish_image(sample, plan, finish);
}

void Cropping::crop_stack(Sample& sample, const ImageStack& source, bool mirrors, int channels,
                          const image::Finish& finish, std::string_view layout) const {
  const bool has_depth = source.has_depth();
  const Window z =
      window(source.size().depth, has_depth ? size(true, sample).depth : 0, position_z_, sample);
  if (z.kept.size != z.size && cutting_.policy() == Cutting::Policy::kError) {
    fail_sample("a window of {} slices does not fit in a volume of {}; set `out_of_bounds_policy`",
                z.size, source.size().depth);
  }
  image::Plan first(source.at(0, 0));
  const Canvas canvas = apply(first, sample, mirrors, has_depth);
  const ImageStack target = source.allocate(
      sample, finish.dtype, {source.size().frames, z.size, canvas.extent, channels}, layout);
  for (int i = 0; i < target.count(); ++i) {
    const int slice = i % z.size - z.margin;
    if (slice < 0 || slice >= z.kept.size) {
      for (int c = 0; c < channels; ++c)
        fill(target[i].with_channels(c, 1), fill_value(c, channels));
      continue;
    }
    image::Plan plan(source.at(i / z.size, z.kept.first + slice));
    draw(plan, apply(plan, sample, mirrors, has_depth), finish, target[i]);
  }
}

}  // namespace feedline
