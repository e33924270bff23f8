#include <optional>

#include "operators/shared/cropping.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class Crop final : public Operator {
 public:
  explicit Crop(const Arguments& arguments)
      : cropping_(arguments), dtype_(given_dtype(arguments)) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_single_image(sample);
    if (!image) {
      const ImageStack source(sample.input(0));
      return cropping_.crop_stack(sample, source, false, source.size().channels,
                                  {dtype_.value_or(source.dtype())}, {});
    }
    image::Plan& plan = image->plan;
    const Cropping::Canvas canvas = cropping_.apply(plan, sample);
    const DType dtype = dtype_.value_or(plan.dtype());
    if (!canvas.is_padded() && dtype == plan.dtype()) return give_image(sample, std::move(image));

    // Padding and type conversion cannot be deferred, so the image is rendered now.
    cropping_.finish(sample, plan, canvas, plan.channels(), {dtype, image->planar});
  }

 private:
  Cropping cropping_;
  std::optional<DType> dtype_;
};

const Registration kCrop({
    .name = "crop",
    .doc = "Cuts a window out of an image, each frame of a sequence, or a volume, by default from "
           "its centre.",
    .arguments = joined({
        Cropping::arguments(),
        {dtype_argument(std::nullopt, /*alias=*/"output_dtype")},
    }),
    .hints = {"image_type"},
    .create = make<Crop>,
});

}  // namespace
}  // namespace feedline
