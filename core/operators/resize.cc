#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "base/fail.h"
#include "operators/shared/image_stack.h"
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
        depth_(arguments.parameter("resize_z")),
        shorter_(arguments.parameter("resize_shorter")),
        longer_(arguments.parameter("resize_longer")),
        mode_(static_cast<Mode>(
            choice(arguments, "mode", {"default", "stretch", "not_larger", "not_smaller"}))),
        subpixel_scale_(arguments.get<bool>("subpixel_scale")),
        save_attrs_(arguments.get<bool>("save_attrs")) {
    const int by_side = shorter_.present() + longer_.present();
    if (by_side + size_.present() + (width_.present() || height_.present() || depth_.present()) !=
        1) {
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
      limit_ = arguments.get<std::vector<double>>("max_size");
      if (!std::ranges::all_of(limit_, [](double side) { return side > 0; })) {
        fail<ErrorKind::kValue>("`max_size` must be positive");
      }
    }
  }

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    if (auto image = take_single_image(sample)) {
      const Steps steps = steps_for({.extent = Resizing::input_extent(image->plan)}, false, sample);
      apply(steps, resizing_.dtype_for(image->plan.dtype()), image->plan);
      return give_image(sample, std::move(image));
    }
    const ImageStack source(sample.input(0));
    if (source.count() == 0) fail_sample("cannot resize an empty image");
    const Steps steps = steps_for(source.size(), source.has_depth(), sample);
    const auto& [z, y, x] = steps;
    const ImageStack target = source.allocate(sample, resizing_.dtype_for(source.dtype()),
                                              {source.size().frames,
                                               z.resampling.size,
                                               {x.resampling.size, y.resampling.size},
                                               source.size().channels});
    const auto resize = [&](const image::View& from, const image::View& to) {
      image::Plan plan(from);
      apply(steps, to.dtype, plan);
      plan.render(to);
    };
    if (source.has_depth()) {
      const image::Axis depth{.window = {0, source.size().depth},
                              .resampling = z.resampling,
                              .kept = {0, z.resampling.size},
                              .reversed = z.flips};
      return filter_volume(source, image::Taps(depth), target, resize);
    }
    for (int i = 0; i < source.count(); ++i) resize(source[i], target[i]);
  }

 private:
  enum class Mode : std::uint8_t { kDefault, kStretch, kNotLarger, kNotSmaller };
  struct Step {
    image::Resampling resampling{.size = 1};
    bool flips = false;
  };
  /// These are along the depth, the height and the width. An image's first is not used.
  using Steps = std::array<Step, 3>;
  using Lengths = std::array<double, 3>;

  static Lengths lengths_of(Sides sides) { return {sides.depth, sides.height, sides.width}; }

  static void apply(const Steps& steps, DType dtype, image::Plan& plan) {
    plan.resize(steps[2].resampling, steps[1].resampling, dtype);
    plan.flip(steps[2].flips, steps[1].flips);
  }

  /// Also gives the output that `save_attrs` asks for.
  Steps steps_for(const ImageStack::Size& size, bool has_depth, Sample& sample) const {
    const std::array input = {size.depth, size.extent.height, size.extent.width};
    const std::size_t first = has_depth ? 0 : 1;
    const Lengths asked = requested(has_depth, sample);
    if (!std::isfinite(asked[0] + asked[1] + asked[2])) {
      fail<ErrorKind::kValue>("the size must be finite, got {}x{}", asked[2], asked[1]);
    }
    const Lengths exact = fitted(asked, input, first);
    const auto whole = [&](std::size_t axis) { return std::max(std::round(exact[axis]), 1.0); };
    checked_extent(whole(2), whole(1));
    Steps steps;
    for (std::size_t axis = first; axis < steps.size(); ++axis) {
      const int pixels = checked_extent(whole(axis), 1).width;
      steps[axis] = {resizing_.along(shown(input[axis], exact[axis], pixels), pixels),
                     asked[axis] < 0};
    }
    if (save_attrs_) {
      const Tensor& original = sample.allocate(1, DType::kInt32, {has_depth ? 3 : 2});
      std::copy(input.begin() + first, input.end(), original.values<std::int32_t>().begin());
    }
    return steps;
  }

  /// Returns the requested size, with zero for a side that the user left unspecified.
  Lengths requested(bool has_depth, const Sample& sample) const {
    const Parameter& all = size_.present() ? size_ : shorter_.present() ? shorter_ : longer_;
    if (size_.present()) return lengths_of(spatial_sides("size", size_.list(sample), has_depth));
    const auto side = [&](const Parameter& own) {
      return all.present() ? all.scalar(sample) : own.present() ? own.scalar(sample) : 0;
    };
    return {has_depth ? side(depth_) : 0, side(height_), side(width_)};
  }

  /// The size of the result, not yet rounded.
  Lengths fitted(const Lengths& asked, const std::array<int, 3>& input, std::size_t first) const {
    const Lengths limit = lengths_of(spatial_sides("max_size", limit_, first == 0));
    double least = kUnlimited, most = 0, product = 1, allowed = kUnlimited;
    int given = 0;
    for (std::size_t axis = first; axis < asked.size(); ++axis) {
      allowed = std::min(allowed, limit[axis] / input[axis]);
      const double own = std::abs(asked[axis]) / input[axis];
      if (own == 0) continue;
      least = std::min(least, own);
      most = std::max(most, own);
      product *= own;
      ++given;
    }
    const bool keeps_aspect = mode_ == Mode::kNotLarger || mode_ == Mode::kNotSmaller;
    double scale = mode_ == Mode::kNotLarger ? least : most;
    if (mode_ == Mode::kDefault && given == 2) scale = std::sqrt(product);
    if (given == 0 || mode_ == Mode::kStretch) scale = 1;
    Lengths result{};
    for (std::size_t axis = first; axis < asked.size(); ++axis) {
      const double wanted = asked[axis] == 0 ? scale * input[axis] : std::abs(asked[axis]);
      result[axis] =
          keeps_aspect ? std::min(scale, allowed) * input[axis] : std::min(wanted, limit[axis]);
    }
    return result;
  }

  /// Returns the span to show. With `subpixel_scale`, it makes up for the rounding of the size.
  Resizing::Span shown(int input, double exact, int rounded) const {
    const double length = input * (subpixel_scale_ ? rounded / std::max(exact, 1.0) : 1);
    return {(input - length) / 2, length};
  }

  Resizing resizing_;
  Parameter size_, width_, height_, depth_, shorter_, longer_;
  Mode mode_;
  std::vector<double> limit_{kUnlimited};
  bool subpixel_scale_;
  bool save_attrs_;
};

const Registration kResize({
    .name = "resize",
    .doc = "Resizes an image, each frame of a sequence, or a volume, whose sizes have the depth "
           "first. An extent of zero is left to `mode`, and a negative one flips.",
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
         {.name = "resize_z",
          .type = ArgumentType::kFloat,
          .doc = "The depth of a volume's result.",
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
