#include <cmath>
#include <numbers>
#include <optional>

#include "base/fail.h"
#include "operators/shared/image_stack.h"
#include "operators/shared/pending_image.h"
#include "operators/shared/warp_options.h"

namespace feedline {
namespace {

/// Returns the smallest canvas that holds the rotated image. Each side keeps the parity of the
/// input side most nearly parallel to it, so a small angle does not shift the centre half a pixel.
image::Extent bounding(image::Extent input, double radians) {
  const double cos = std::abs(std::cos(radians)), sin = std::abs(std::sin(radians));
  const auto side = [&](int along, int across) {
    constexpr double kNegligible = 0.01;
    const double least = std::ceil(cos * along + sin * across - kNegligible);
    return least + std::fmod(least + (sin <= cos ? along : across), 2);
  };
  return checked_extent(side(input.width, input.height), side(input.height, input.width));
}

class Rotate final : public Operator {
 public:
  explicit Rotate(const Arguments& arguments)
      : angle_(arguments.parameter("angle")),
        size_(arguments.parameter("size")),
        keep_size_(arguments.get<bool>("keep_size")),
        warping_(warping_of(arguments)),
        dtype_(given_dtype(arguments)) {
    if (keep_size_ && size_.present()) fail<ErrorKind::kValue>("give either `size` or `keep_size`");
  }

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const double degrees = angle_.scalar(sample);
    if (!std::isfinite(degrees)) fail<ErrorKind::kValue>("`angle` must be finite, got {}", degrees);
    const auto turn = [&](const image::View& source, const image::View& target) {
      warping_(source, image::Affine::rotation(degrees, source.extent, target.extent), target);
    };
    if (const auto image = take_single_image(sample)) {
      const image::View source = image->plan.flatten();
      return turn(source, allocate_image(sample, dtype_.value_or(source.dtype),
                                         canvas(source.extent, degrees, sample), source.channels,
                                         image->planar));
    }
    const ImageStack source(sample.input(0));
    if (source.has_depth()) fail("to turn a volume, give warp_affine a transforms.rotation");
    ImageStack::Size size = source.size();
    size.extent = canvas(size.extent, degrees, sample);
    const ImageStack target = source.allocate(sample, dtype_.value_or(source.dtype()), size);
    for (int i = 0; i < source.count(); ++i) turn(source[i], target[i]);
  }

 private:
  image::Extent canvas(image::Extent input, double degrees, const Sample& sample) const {
    if (input.area() == 0) fail_sample("cannot rotate an empty image");
    const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
    if (!size_.present()) return keep_size_ ? input : bounding(input, radians);
    const auto [height, width] = height_and_width("size", size_.list(sample));
    if (!(height >= 1 && width >= 1)) {
      fail<ErrorKind::kValue>("`size` must be at least 1, got [{}, {}]", height, width);
    }
    return checked_extent(std::round(width), std::round(height));
  }

  Parameter angle_, size_;
  bool keep_size_;
  image::Warping warping_;
  std::optional<DType> dtype_;
};

const Registration kRotate({
    .name = "rotate",
    .doc = "Turns an image, or each frame of a sequence, about its centre, by default onto a "
           "canvas that just holds it.",
    .arguments = joined({{{.name = "angle",
                           .type = ArgumentType::kFloat,
                           .doc = "How far to turn, in degrees anticlockwise.",
                           .required = true,
                           .per_sample = true},
                          {.name = "size",
                           .type = ArgumentType::kFloats,
                           .doc = "The canvas's [height, width].",
                           .per_sample = true},
                          {.name = "keep_size",
                           .type = ArgumentType::kBool,
                           .doc = "Whether the canvas has the input's size.",
                           .default_value = false}},
                         warp_arguments()}),
    .create = make<Rotate>,
});

}  // namespace
}  // namespace feedline
