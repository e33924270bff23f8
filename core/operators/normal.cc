#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "operators/shared/drawing.h"

namespace feedline {
namespace {

class Normal final : public Operator {
 public:
  explicit Normal(const Arguments& arguments)
      : drawing_(arguments),
        mean_(arguments.parameter("mean")),
        stddev_(arguments.parameter("stddev")) {}

  void run(Sample& sample) const override {
    const double mean = mean_.scalar(sample);
    const double stddev = stddev_.scalar(sample);
    if (!(stddev >= 0)) fail<ErrorKind::kValue>("`stddev` must not be negative, got {}", stddev);
    drawing_.fill(sample, [&](Random& random) {  // Box and Muller's transform.
      const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
      return mean + stddev * radius * std::cos(2 * std::numbers::pi * random.uniform());
    });
  }

 private:
  Drawing drawing_;
  Parameter mean_, stddev_;
};

const Registration kNormal({
    .name = "random.normal",
    .doc = "Draws numbers from a normal distribution.",
    .aliases = {"normal_distribution"},
    .min_inputs = 0,
    .arguments = joined({
        {{.name = "mean",
          .type = ArgumentType::kFloat,
          .doc = "The distribution's mean.",
          .default_value = 0,
          .per_sample = true},
         {.name = "stddev",
          .type = ArgumentType::kFloat,
          .doc = "The distribution's standard deviation.",
          .default_value = 1,
          .per_sample = true}},
        Drawing::arguments(DType::kFloat32),
    }),
    .random = true,
    .create = make<Normal>,
});

}  // namespace
}  // namespace feedline
