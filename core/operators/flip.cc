#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class Flip final : public Operator {
 public:
  explicit Flip(const Arguments& arguments)
      : horizontal_(arguments.parameter("horizontal")),
        vertical_(arguments.parameter("vertical")) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_image(sample);
    image->plan.flip(horizontal_.scalar(sample) != 0, vertical_.scalar(sample) != 0);
    give_image(sample, std::move(image));
  }

 private:
  Parameter horizontal_, vertical_;
};

const Registration kFlip({
    .name = "flip",
    .doc = "Mirrors an image.",
    .arguments = {{.name = "horizontal",
                   .type = ArgumentType::kInt,
                   .doc = "Unless zero, swaps left and right.",
                   .default_value = std::int64_t{1},
                   .per_sample = true},
                  {.name = "vertical",
                   .type = ArgumentType::kInt,
                   .doc = "Unless zero, swaps top and bottom.",
                   .default_value = std::int64_t{0},
                   .per_sample = true}},
    .create = make<Flip>,
});

}  // namespace
}  // namespace feedline
