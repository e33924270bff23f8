#include "base/fail.h"
#include "operators/shared/drawing.h"

namespace feedline {
namespace {

class CoinFlip final : public Operator {
 public:
  explicit CoinFlip(const Arguments& arguments)
      : drawing_(arguments), probability_(arguments.parameter("probability")) {}

  void run(Sample& sample) const override {
    const double probability = probability_.scalar(sample);
    if (!(0 <= probability && probability <= 1)) {
      fail<ErrorKind::kValue>("`probability` must be from 0 to 1, got {}", probability);
    }
    drawing_.fill(sample, [&](Random& random) { return random.uniform() < probability; });
  }

 private:
  Drawing drawing_;
  Parameter probability_;
};

const Registration kCoinFlip({
    .name = "random.coin_flip",
    .doc = "Draws ones and zeros.",
    .aliases = {"coin_flip"},
    .min_inputs = 0,
    .arguments = joined({
        {{.name = "probability",
          .type = ArgumentType::kFloat,
          .doc = "The chance of a one.",
          .default_value = 0.5,
          .per_sample = true}},
        Drawing::arguments(DType::kInt32),
    }),
    .random = true,
    .create = make<CoinFlip>,
});

}  // namespace
}  // namespace feedline
