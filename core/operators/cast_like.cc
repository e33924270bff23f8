#include "operators/shared/elements.h"

namespace feedline {
namespace {

class CastLike final : public Operator {
 public:
  explicit CastLike(const Arguments& /*arguments*/) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    convert_into(input, sample.allocate(0, sample.input(1).dtype(), input.shape(), input.layout()));
  }
};

const Registration kCastLike({
    .name = "cast_like",
    .doc = "Converts its first input to the type of its second, as `cast` does.",
    .min_inputs = 2,
    .max_inputs = 2,
    .create = make<CastLike>,
});

}  // namespace
}  // namespace feedline
