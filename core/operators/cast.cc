#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Cast final : public Operator {
 public:
  explicit Cast(const Arguments& arguments) : dtype_(arguments.get<DType>("dtype")) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    convert_into(input, sample.allocate(0, dtype_, input.shape(), input.layout()));
  }

 private:
  DType dtype_;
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

}  // namespace
}  // namespace feedline
