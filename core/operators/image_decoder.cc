#include "operators/shared/decoding.h"

namespace feedline {
namespace {

class ImageDecoder final : public Operator {
 public:
  explicit ImageDecoder(const Arguments& arguments) : decoding_(arguments) {}

  Fusion fuses() const override { return {.gives = true}; }

  void run(Sample& sample) const override { give_image(sample, decoding_.open(sample)); }

 private:
  Decoding decoding_;
};

const Registration kImageDecoder({
    .name = "decoders.image",
    .doc = "Decodes a JPEG, PNG, WebP, BMP, TIFF, PNM or GIF file, told by its content, to a uint8 "
           "HWC image: the first, if it holds several. If all that follows needs just a part of a "
           "JPEG, only that part is decoded.",
    .aliases = {"image_decoder", "host_decoder", "nvjpeg_decoder"},
    .arguments = Decoding::arguments(),
    .hints = Decoding::hints(),
    .create = make<ImageDecoder>,
});

}  // namespace
}  // namespace feedline
