#include "image/decoder.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class PeekImageShape final : public Operator {
 public:
  explicit PeekImageShape(const Arguments& arguments)
      : options_{.color = arguments.get<ColorSpace>("image_type"),
                 .adjust_orientation = arguments.get<bool>("adjust_orientation"),
                 .max_pixels = INT64_MAX},
        dtype_(arguments.get<DType>("dtype")) {}

  void run(Sample& sample) const override {
    const image::Decoder decoder(encoded_image(sample), options_);
    std::array<std::int32_t, 3> shape = {decoder.extent().height, decoder.extent().width,
                                         decoder.channels()};
    convert_into(Tensor::copy_of(TensorView::of(shape.data(), {3})),
                 sample.allocate(0, dtype_, {3}));
  }

 private:
  image::DecodeOptions options_;
  DType dtype_;
};

const Registration kPeekImageShape({
    .name = "peek_image_shape",
    .doc =
        "Gives the height, width and channels that `decoders.image` would, from the file's header.",
    .aliases = {"experimental.peek_image_shape"},
    .arguments = {{.name = "image_type",
                   .type = ArgumentType::kColorSpace,
                   .doc = "The decoder's `output_type`.",
                   .default_value = ColorSpace::kRgb},
                  {.name = "adjust_orientation",
                   .type = ArgumentType::kBool,
                   .doc = "As for the decoder.",
                   .default_value = true},
                  dtype_argument(DType::kInt64)},
    .create = make<PeekImageShape>,
});

}  // namespace
}  // namespace feedline
