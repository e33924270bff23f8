#include "engine/graph/operator.h"
#include "operators/shared/boxes.h"

namespace feedline {
namespace {

class BbFlip final : public Operator {
 public:
  explicit BbFlip(const Arguments& arguments)
      : horizontal_(arguments.parameter("horizontal")),
        vertical_(arguments.parameter("vertical")),
        ltrb_(arguments.get<bool>("ltrb")) {}

  void run(Sample& sample) const override {
    const Tensor& boxes = sample.input(0);
    const auto in = box_coordinates(boxes);
    const auto out =
        sample.allocate(0, DType::kFloat32, boxes.shape(), boxes.layout()).values<float>();
    std::ranges::copy(in, out.begin());
    for (const std::size_t axis : {0, 1}) {
      if ((axis == 0 ? horizontal_ : vertical_).scalar(sample) == 0) continue;
      for (std::size_t i = axis; i < in.size(); i += 4) {
        out[i] = 1 - (ltrb_ ? in[i + 2] : in[i] + in[i + 2]);
        if (ltrb_) out[i + 2] = 1 - in[i];
      }
    }
  }

 private:
  Parameter horizontal_, vertical_;
  bool ltrb_;
};

const Registration kBbFlip({
    .name = "bb_flip",
    .doc = "Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image.",
    .arguments = {{.name = "horizontal",
                   .type = ArgumentType::kInt,
                   .doc = "Unless zero, swaps left and right.",
                   .default_value = std::int64_t{1},
                   .per_sample = true},
                  {.name = "vertical",
                   .type = ArgumentType::kInt,
                   .doc = "Unless zero, swaps top and bottom.",
                   .default_value = std::int64_t{0},
                   .per_sample = true},
                  {.name = "ltrb",
                   .type = ArgumentType::kBool,
                   .doc = "Boxes are left, top, right, bottom, instead of x, y, width, height.",
                   .default_value = false}},
    .create = make<BbFlip>,
});

}  // namespace
}  // namespace feedline
