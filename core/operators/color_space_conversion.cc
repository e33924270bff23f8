#include "base/fail.h"
#include "image/color_space.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class ColorSpaceConversion final : public Operator {
 public:
  explicit ColorSpaceConversion(const Arguments& arguments)
      : from_(arguments.get<ColorSpace>("image_type")),
        to_(arguments.get<ColorSpace>("output_type")) {
    if (from_ == ColorSpace::kAnyData || to_ == ColorSpace::kAnyData) {
      fail<ErrorKind::kValue>("`image_type` and `output_type` must be RGB, BGR, GRAY or YCbCr");
    }
  }

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_image(sample);
    image::Plan& plan = image->plan;
    const int channels = from_ == ColorSpace::kGray ? 1 : 3;
    if (plan.dtype() != DType::kUInt8 || plan.channels() != channels) {
      fail_sample("this `image_type` needs a uint8 image of {} channel(s), got {} of shape {}",
                  channels, name_of(plan.dtype()), to_string(image->shape()));
    }
    image::Scratch scratch;
    const image::View result = convert(plan.flatten(), from_, to_, scratch);
    copy(result,
         allocate_image(sample, result.dtype, result.extent, result.channels, image->planar));
  }

 private:
  ColorSpace from_, to_;
};

const Registration kColorSpaceConversion({
    .name = "color_space_conversion",
    .doc = "Converts a uint8 image between RGB, BGR, GRAY and YCbCr (BT.601, studio range).",
    .arguments = {{.name = "image_type",
                   .type = ArgumentType::kColorSpace,
                   .doc = "The colour space of the input.",
                   .required = true},
                  {.name = "output_type",
                   .type = ArgumentType::kColorSpace,
                   .doc = "The colour space of the result.",
                   .required = true}},
    .create = make<ColorSpaceConversion>,
});

}  // namespace
}  // namespace feedline
