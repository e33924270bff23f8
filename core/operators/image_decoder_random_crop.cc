#include "operators/shared/decoding.h"
#include "operators/shared/random_window.h"

namespace feedline {
namespace {

class ImageDecoderRandomCrop final : public Operator {
 public:
  explicit ImageDecoderRandomCrop(const Arguments& arguments)
      : decoding_(arguments), window_(arguments) {}

  Fusion fuses() const override { return {.gives = true}; }

  void run(Sample& sample) const override {
    auto image = decoding_.open(sample);
    image->plan.crop(window_.draw(image->plan.extent(), sample.random()));
    give_image(sample, std::move(image));
  }

 private:
  Decoding decoding_;
  RandomWindow window_;
};

const Registration kImageDecoderRandomCrop({
    .name = "decoders.image_random_crop",
    .doc = "Decodes a window of random size and place from an image file, to a uint8 HWC "
           "image.",
    .aliases = {"image_decoder_random_crop", "host_decoder_random_crop",
                "nvjpeg_decoder_random_crop"},
    .arguments = joined({Decoding::arguments(), RandomWindow::arguments()}),
    .hints = Decoding::hints(),
    .random = true,
    .create = make<ImageDecoderRandomCrop>,
});

}  // namespace
}  // namespace feedline
