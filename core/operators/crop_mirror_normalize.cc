#include <algorithm>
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
        layout_(arguments.get<std::string>("output_layout")),
        pad_output_(arguments.get<bool>("pad_output")) {
    const auto known = std::ranges::count_if(std::string_view("FDHWC"), [&](char axis) {
      return layout_.find(axis) != std::string::npos;
    });
    if (known != std::ssize(layout_)) {
      fail<ErrorKind::kValue>(R"(`output_layout` must be such as "CHW", "HWC" or "CDHW", got "{}")",
                              layout_);
    }
  }

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const bool mirrors = mirror_.scalar(sample) != 0;
    const auto image = take_single_image(sample);
    if (!image) {
      const ImageStack source(sample.input(0));
      const int channels = source.size().channels;
      check_layout(source.axes());
      const bool has_channels = source.axes().find('C') != std::string::npos;
      return cropping_.crop_stack(sample, source, mirrors, has_channels ? padded(channels) : 1,
                                  {dtype_, false, normalizations(sample, channels)}, layout_);
    }
    image::Plan& plan = image->plan;
    if (!layout_.empty() && layout_ != "CHW" && layout_ != "HWC") {
      fail<ErrorKind::kValue>(R"(an image's `output_layout` must be "CHW" or "HWC", got "{}")",
                              layout_);
    }
    const bool planar = layout_.empty() ? image->planar : layout_ == "CHW";
    const Cropping::Canvas canvas = cropping_.apply(plan, sample, mirrors);
    cropping_.finish(sample, plan, canvas, padded(plan.channels()),
                     {dtype_, planar, normalizations(sample, plan.channels())});
  }

 private:
  int padded(int channels) const {
    return pad_output_ ? std::bit_ceil<unsigned>(channels) : channels;
  }

  void check_layout(const std::string& axes) const {
    if (layout_.empty() || std::ranges::is_permutation(layout_, axes)) return;
    fail<ErrorKind::kValue>(R"(`output_layout` must be an order of the input's {}, got "{}")", axes,
                            layout_);
  }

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
  std::string layout_;
  bool pad_output_;
};

const Registration kCropMirrorNormalize({
    .name = "crop_mirror_normalize",
    .doc = "Crops an image, a sequence or a volume, mirrors it, and computes `scale * (pixel - "
           "mean) / std + shift`.",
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
          .doc = R"(An order of the input's axes, such as "HWC" or "CDHW", or "" for its own.)",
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
