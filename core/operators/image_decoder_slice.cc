#include "base/fail.h"
#include "operators/shared/decoding.h"
#include "operators/shared/slicing.h"

namespace feedline {
namespace {

class ImageDecoderSlice final : public Operator {
 public:
  explicit ImageDecoderSlice(const Arguments& arguments)
      : decoding_(arguments), slicing_(arguments) {}

  Fusion fuses() const override { return {.gives = true}; }

  void run(Sample& sample) const override {
    auto image = decoding_.open(sample);
    const Region region = slicing_.region(image->shape(), image->layout(), sample);
    Slicing::check_inside(region, image->shape(), "to pad or trim, use decoders.image and slice");
    if (!Slicing::crop(*image, region)) {
      fail<ErrorKind::kValue>("the region must keep every channel; use decoders.image and slice");
    }
    give_image(sample, std::move(image));
  }

 private:
  Decoding decoding_;
  Slicing slicing_;
};

const Registration kImageDecoderSlice({
    .name = "decoders.image_slice",
    .doc = "Decodes a region of an image file, to a uint8 HWC image. Give its anchor and shape "
           "as the second and third inputs, or use `start` with `end` or `shape`.",
    .aliases = {"image_decoder_slice", "host_decoder_slice", "nvjpeg_decoder_slice"},
    .max_inputs = 3,
    .arguments = joined({Decoding::arguments(), Slicing::arguments()}),
    .hints = Decoding::hints(),
    .create = make<ImageDecoderSlice>,
});

}  // namespace
}  // namespace feedline
