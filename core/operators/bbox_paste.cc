#include "base/fail.h"
#include "operators/shared/boxes.h"

namespace feedline {
namespace {

class BBoxPaste final : public Operator {
 public:
  explicit BBoxPaste(const Arguments& arguments)
      : ratio_(arguments.parameter("ratio")),
        x_(arguments.parameter("paste_x")),
        y_(arguments.parameter("paste_y")),
        has_corners_(arguments.get<bool>("ltrb")) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const std::span<const float> boxes = box_coordinates(input);
    const double ratio = ratio_.scalar(sample);
    if (!(ratio >= 1)) fail<ErrorKind::kValue>("`ratio` must be at least 1, got {}", ratio);
    const std::array corner = {x_.scalar(sample) * (ratio - 1), y_.scalar(sample) * (ratio - 1)};
    const auto moved =
        sample.allocate(0, DType::kFloat32, input.shape(), input.layout()).values<float>();
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const bool is_size = i % 4 >= 2 && !has_corners_;
      moved[i] = static_cast<float>((boxes[i] + (is_size ? 0 : corner[i % 2])) / ratio);
    }
  }

 private:
  Parameter ratio_, x_, y_;
  bool has_corners_;
};

const Registration kBBoxPaste({
    .name = "bbox_paste",
    .doc = "Moves boxes, in fractions of their image, as `paste` moves the image.",
    .arguments = {{.name = "ratio",
                   .type = ArgumentType::kFloat,
                   .doc = "How many times larger the canvas's sides are.",
                   .required = true,
                   .per_sample = true},
                  {.name = "paste_x",
                   .type = ArgumentType::kFloat,
                   .doc = "Where the image lies, from 0 at the left to 1 at the right.",
                   .default_value = 0.5,
                   .per_sample = true},
                  {.name = "paste_y",
                   .type = ArgumentType::kFloat,
                   .doc = "Where the image lies, from 0 at the top to 1 at the bottom.",
                   .default_value = 0.5,
                   .per_sample = true},
                  {.name = "ltrb",
                   .type = ArgumentType::kBool,
                   .doc =
                       "Whether a box is left, top, right, bottom, instead of x, y, width, height.",
                   .default_value = false}},
    .create = make<BBoxPaste>,
});

}  // namespace
}  // namespace feedline
