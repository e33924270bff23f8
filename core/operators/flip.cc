#include "operators/shared/image_stack.h"

namespace feedline {
namespace {

class Flip final : public Operator {
 public:
  explicit Flip(const Arguments& arguments)
      : horizontal_(arguments.parameter("horizontal")),
        vertical_(arguments.parameter("vertical")),
        depthwise_(arguments.parameter("depthwise")) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    const bool across = horizontal_.scalar(sample) != 0, down = vertical_.scalar(sample) != 0;
    edit_images(
        sample, [=](image::Plan& plan) { plan.flip(across, down); },
        depthwise_.scalar(sample) != 0);
  }

 private:
  Parameter horizontal_, vertical_, depthwise_;
};

const Registration kFlip({
    .name = "flip",
    .doc = "Mirrors an image, each frame of a sequence, or a volume.",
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
                  {.name = "depthwise",
                   .type = ArgumentType::kInt,
                   .doc = "Unless zero, swaps the front and the back of a volume.",
                   .default_value = std::int64_t{0},
                   .per_sample = true}},
    .create = make<Flip>,
});

}  // namespace
}  // namespace feedline
