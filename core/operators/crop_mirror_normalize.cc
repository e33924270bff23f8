#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "base/fail.h"
#include "operators/shared/cropping.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class CropMirrorNormalize final : public Operator {
 public:
  explicit CropMirrorNormalize(const Arguments& arguments)
      : cropping_(arguments),
        mirror_(arguments.parameter("mirror")),
        mean_(arguments.parameter("mean")),
        std_(arguments.parameter("std")),
        scale_(arguments.get<double>("scale")),
        shift_(arguments.get<double>("shift")),
        dtype_(arguments.get<DType>("dtype")),
        layout_(static_cast<Layout>(choice(arguments, "output_layout", {"CHW", "HWC", ""}))),
        pad_output_(arguments.get<bool>("pad_output")) {}

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_image(sample);
    image::Plan& plan = image->plan;
    Cropping::Canvas canvas = cropping_.apply(plan, sample);
    if (mirror_.scalar(sample) != 0) {
      plan.flip(true, false);
      canvas.inside.x = canvas.extent.width - canvas.inside.x - canvas.inside.width;
    }
    const int channels = plan.channels();
    const int padded = pad_output_ ? std::bit_ceil<unsigned>(channels) : channels;
    const bool planar = layout_ == Layout::kAsInput ? image->planar : layout_ == Layout::kPlanar;
    cropping_.finish(sample, plan, canvas, padded,
                     {dtype_, planar, normalizations(sample, channels)});
  }

 private:
  enum class Layout : std::uint8_t { kPlanar, kInterleaved, kAsInput };

  std::vector<image::Normalization> normalizations(const Sample& sample, int channels) const {
    const std::vector<double> means = mean_.list(sample);
    const std::vector<double> deviations = std_.list(sample);
    std::vector<image::Normalization> all(channels);
    for (int c = 0; c < channels; ++c) {
      const double deviation = for_channel("std", deviations, c, channels);
      if (deviation == 0 || scale_ == 0) fail<ErrorKind::kValue>("`std` and `scale` must not be 0");
      const double mean = for_channel("mean", means, c, channels) - shift_ * deviation / scale_;
      all[c] = {static_cast<float>(mean), static_cast<float>(scale_ / deviation)};
    }
    return all;
  }

  Cropping cropping_;
  Parameter mirror_, mean_, std_;
  double scale_, shift_;
  DType dtype_;
  Layout layout_;
  bool pad_output_;
};

const Registration kCropMirrorNormalize({
    .name = "crop_mirror_normalize",
    .doc = "Crops an image, mirrors it, and computes `scale * (pixel - mean) / std + shift`.",
    .arguments = joined({
        Cropping::arguments(),
        {{.name = "mirror",
          .type = ArgumentType::kInt,
          .doc = "Unless zero, swaps left and right, after cropping.",
          .default_value = std::int64_t{0},
          .per_sample = true},
         {.name = "mean",
          .type = ArgumentType::kFloats,
          .doc = "What to subtract, in the input's units: one value, or one for each channel.",
          .default_value = std::vector{0.0},
          .per_sample = true},
         {.name = "std",
          .type = ArgumentType::kFloats,
          .doc = "What to divide by, in the input's units: one value, or one for each channel.",
          .default_value = std::vector{1.0},
          .per_sample = true},
         {.name = "scale",
          .type = ArgumentType::kFloat,
          .doc = "Multiplies the normalised value, as to fill an integer type's range.",
          .default_value = 1.0},
         {.name = "shift",
          .type = ArgumentType::kFloat,
          .doc = "Is added last, as to centre the result in an unsigned type.",
          .default_value = 0.0},
         dtype_argument(DType::kFloat32, /*alias=*/"output_dtype"),
         {.name = "output_layout",
          .type = ArgumentType::kString,
          .doc = R"("CHW", "HWC", or "" for the input's.)",
          .default_value = std::string("CHW")},
         {.name = "pad_output",
          .type = ArgumentType::kBool,
          .doc = "Whether to add channels of `fill_values` up to a power of two: 3 become 4.",
          .default_value = false}},
    }),
    .hints = {"image_type"},
    .create = make<CropMirrorNormalize>,
});

}  // namespace
}  // namespace feedline
