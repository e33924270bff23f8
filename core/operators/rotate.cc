#include <cmath>
#include <numbers>
#include <optional>

#include "base/fail.h"
#include "image/rotation.h"
#include "operators/shared/arguments.h"
#include "operators/shared/pending_image.h"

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
        filter_(arguments.get<Interpolation>("interp_type")),
        dtype_(given_dtype(arguments)) {
    if (keep_size_ && size_.present()) fail<ErrorKind::kValue>("give either `size` or `keep_size`");
    if (filter_ != Interpolation::kNearest && filter_ != Interpolation::kLinear) {
      fail<ErrorKind::kValue>("`interp_type` must be INTERP_NN or INTERP_LINEAR");
    }
    if (arguments.has("fill_value"))
      fill_ = static_cast<float>(arguments.get<double>("fill_value"));
  }

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_image(sample);
    const image::View source = image->plan.flatten();
    if (source.extent.area() == 0) fail_sample("cannot rotate an empty image");
    const double degrees = angle_.scalar(sample);
    if (!std::isfinite(degrees)) fail<ErrorKind::kValue>("`angle` must be finite, got {}", degrees);
    const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
    rotate(source, {radians, filter_ == Interpolation::kNearest, fill_},
           allocate_image(sample, dtype_.value_or(source.dtype),
                          canvas(source.extent, radians, sample), source.channels, image->planar));
  }

 private:
  image::Extent canvas(image::Extent input, double radians, const Sample& sample) const {
    if (!size_.present()) return keep_size_ ? input : bounding(input, radians);
    const auto [height, width] = height_and_width("size", size_.list(sample));
    if (!(height >= 1 && width >= 1)) {
      fail<ErrorKind::kValue>("`size` must be at least 1, got [{}, {}]", height, width);
    }
    return checked_extent(std::round(width), std::round(height));
  }

  Parameter angle_, size_;
  bool keep_size_;
  Interpolation filter_;
  std::optional<DType> dtype_;
  std::optional<float> fill_;
};

const Registration kRotate({
    .name = "rotate",
    .doc = "Turns an image about its centre, by default onto a canvas that just holds it.",
    .arguments = {{.name = "angle",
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
                   .default_value = false},
                  {.name = "fill_value",
                   .type = ArgumentType::kFloat,
                   .doc = "What surrounds the image. Without it, the image's edge is repeated."},
                  {.name = "interp_type",
                   .type = ArgumentType::kInterpolation,
                   .doc = "INTERP_LINEAR or INTERP_NN.",
                   .default_value = Interpolation::kLinear},
                  dtype_argument(std::nullopt, /*alias=*/"output_dtype")},
    .create = make<Rotate>,
});

}  // namespace
}  // namespace feedline
