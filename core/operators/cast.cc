#include <optional>

#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Cast final : public Operator {
 public:
  explicit Cast(const Arguments& arguments) {
    if (arguments.num_inputs() == 1) dtype_ = arguments.get<DType>("dtype");
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const DType dtype = dtype_ ? *dtype_ : sample.input(1).dtype();
    convert_into(input, sample.allocate(0, dtype, input.shape(), input.layout()));
  }

 private:
  std::optional<DType> dtype_;
};

const Registration kCast({
    .name = "cast",
    .doc = "Converts to another type. Integers are rounded, halves away from zero, and clamped to "
           "the type's range.",
    .arguments = {{.name = "dtype",
                   .type = ArgumentType::kDType,
                   .doc = "The type of the result.",
                   .required = true}},
    .create = make<Cast>,
});

const Registration kCastLike({
    .name = "cast_like",
    .doc = "Converts its first input to the type of its second, as `cast` does.",
    .min_inputs = 2,
    .max_inputs = 2,
    .create = make<Cast>,
});

}  // namespace
}  // namespace feedline
