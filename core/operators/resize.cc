#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "base/fail.h"
#include "operators/shared/pending_image.h"
#include "operators/shared/resizing.h"

namespace feedline {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

class Resize final : public Operator {
 public:
  explicit Resize(const Arguments& arguments)
      : resizing_(arguments),
        size_(arguments.parameter("size")),
        width_(arguments.parameter("resize_x")),
        height_(arguments.parameter("resize_y")),
        shorter_(arguments.parameter("resize_shorter")),
        longer_(arguments.parameter("resize_longer")),
        mode_(static_cast<Mode>(
            choice(arguments, "mode", {"default", "stretch", "not_larger", "not_smaller"}))),
        subpixel_scale_(arguments.get<bool>("subpixel_scale")),
        save_attrs_(arguments.get<bool>("save_attrs")) {
    const int by_side = shorter_.present() + longer_.present();
    if (by_side + size_.present() + (width_.present() || height_.present()) != 1) {
      fail<ErrorKind::kValue>(
          "give the size in exactly one way: `size`, `resize_shorter`, "
          "`resize_longer`, or `resize_x` and `resize_y`");
    }
    if (by_side > 0) {
      if (arguments.has("mode")) {
        fail<ErrorKind::kValue>(
            "`resize_shorter` and `resize_longer` imply a `mode`; leave it out");
      }
      mode_ = shorter_.present() ? Mode::kNotSmaller : Mode::kNotLarger;
    }
    if (arguments.has("max_size")) {
      limit_ = height_and_width("max_size", arguments.get<std::vector<double>>("max_size"));
      if (!(limit_.height > 0 && limit_.width > 0)) {
        fail<ErrorKind::kValue>("`max_size` must be positive");
      }
    }
  }

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_image(sample);
    const image::Extent input = Resizing::input_extent(image->plan);
    const HeightAndWidth asked = requested(sample);
    if (!std::isfinite(asked.height + asked.width)) {
      fail<ErrorKind::kValue>("the size must be finite, got {}x{}", asked.width, asked.height);
    }
    const auto [height, width] = fitted({std::abs(asked.height), std::abs(asked.width)}, input);
    const image::Extent size =
        checked_extent(std::max(std::round(width), 1.0), std::max(std::round(height), 1.0));
    resizing_.apply(image->plan, shown(input.width, width, size.width),
                    shown(input.height, height, size.height), size);
    image->plan.flip(asked.width < 0, asked.height < 0);
    give_image(sample, std::move(image));

    if (save_attrs_) {
      const auto original = sample.allocate(1, DType::kInt32, {2}).values<std::int32_t>();
      original[0] = input.height;
      original[1] = input.width;
    }
  }

 private:
  enum class Mode : std::uint8_t { kDefault, kStretch, kNotLarger, kNotSmaller };

  /// Returns the requested size, with zero for a side that the user left unspecified.
  HeightAndWidth requested(const Sample& sample) const {
    if (size_.present()) return height_and_width("size", size_.list(sample));
    const Parameter& side = shorter_.present() ? shorter_ : longer_;
    if (side.present()) return {side.scalar(sample), side.scalar(sample)};
    return {height_.present() ? height_.scalar(sample) : 0,
            width_.present() ? width_.scalar(sample) : 0};
  }

  /// The size of the result, not yet rounded.
  HeightAndWidth fitted(HeightAndWidth asked, image::Extent input) const {
    const auto [low, high] = std::minmax({asked.height / input.height, asked.width / input.width});
    double scale = mode_ == Mode::kNotLarger && low > 0 ? low : high;
    if (scale == 0 || mode_ == Mode::kStretch) scale = 1;
    if (mode_ == Mode::kNotLarger || mode_ == Mode::kNotSmaller) {
      scale = std::min({scale, limit_.height / input.height, limit_.width / input.width});
      return {scale * input.height, scale * input.width};
    }
    return {std::min(asked.height == 0 ? scale * input.height : asked.height, limit_.height),
            std::min(asked.width == 0 ? scale * input.width : asked.width, limit_.width)};
  }

  /// Returns the span to show. With `subpixel_scale`, it makes up for the rounding of the size.
  Resizing::Span shown(int input, double exact, int rounded) const {
    const double length = input * (subpixel_scale_ ? rounded / std::max(exact, 1.0) : 1);
    return {(input - length) / 2, length};
  }

  Resizing resizing_;
  Parameter size_, width_, height_, shorter_, longer_;
  Mode mode_;
  HeightAndWidth limit_{kUnlimited, kUnlimited};
  bool subpixel_scale_;
  bool save_attrs_;
};

const Registration kResize({
    .name = "resize",
    .doc = "Resizes an image. An extent of zero is left to `mode`, and a negative one flips.",
    .arguments = joined({
        {{.name = "size",
          .type = ArgumentType::kFloats,
          .doc = "The result's [height, width], or one number for both.",
          .per_sample = true},
         {.name = "resize_x",
          .type = ArgumentType::kFloat,
          .doc = "The result's width.",
          .per_sample = true},
         {.name = "resize_y",
          .type = ArgumentType::kFloat,
          .doc = "The result's height.",
          .per_sample = true},
         {.name = "resize_shorter",
          .type = ArgumentType::kFloat,
          .doc = "The length of the shorter side. The aspect ratio is kept.",
          .per_sample = true},
         {.name = "resize_longer",
          .type = ArgumentType::kFloat,
          .doc = "The length of the longer side. The aspect ratio is kept.",
          .per_sample = true},
         {.name = "mode",
          .type = ArgumentType::kString,
          .doc = R"("default" scales a missing extent as the other; "stretch" leaves it as it is. )"
                 R"("not_larger" and "not_smaller" keep the aspect ratio, and fit the image )"
                 R"(inside or around the size.)",
          .default_value = std::string("default")},
         {.name = "max_size",
          .type = ArgumentType::kFloats,
          .doc = "A limit on [height, width], or one on both, which overrides the size asked for."},
         {.name = "subpixel_scale",
          .type = ArgumentType::kBool,
          .doc = "Where a size has to be rounded: whether to keep the exact scale, by showing a "
                 "fraction of a pixel more or less, or to show exactly the whole image.",
          .default_value = true},
         {.name = "save_attrs",
          .type = ArgumentType::kBool,
          .doc = "Whether to add a second output: the input's [height, width] as int32.",
          .default_value = false}},
        Resizing::arguments(),
    }),
    .hints = Resizing::hints(),
    .count_outputs = [](const Arguments& arguments) -> std::size_t {
      return arguments.get<bool>("save_attrs") ? 2 : 1;
    },
    .create = make<Resize>,
});

}  // namespace
}  // namespace feedline
