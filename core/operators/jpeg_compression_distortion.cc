#include <algorithm>

#include "base/fail.h"
#include "base/saturate.h"
#include "image/jpeg_round_trip.h"
#include "operators/shared/image_stack.h"

namespace feedline {
namespace {

class JpegDistortion final : public Operator {
 public:
  explicit JpegDistortion(const Arguments& arguments) : quality_(arguments.parameter("quality")) {}

  void run(Sample& sample) const override {
    const ImageStack source(sample.input(0));
    if (source.dtype() != DType::kUInt8 || source.size().channels != 3) {
      fail("expected 3 channels of uint8, got {} of {}", source.size().channels,
           name_of(source.dtype()));
    }
    const ImageStack target = source.allocate(sample, DType::kUInt8, source.size());
    const int quality = std::clamp(saturate<int>(quality_.scalar(sample)), 1, 100);
    for (int i = 0; i < source.count(); ++i) jpeg_round_trip(source[i], quality, target[i]);
  }

 private:
  Parameter quality_;
};

const Registration kJpegDistortion({
    .name = "jpeg_compression_distortion",
    .doc = "Gives an RGB image as it would be after saving it as a JPEG.",
    .arguments = {{.name = "quality",
                   .type = ArgumentType::kInt,
                   .doc = "From 1 to 100.",
                   .default_value = 50,
                   .per_sample = true}},
    .create = make<JpegDistortion>,
});

}  // namespace
}  // namespace feedline
