#include <algorithm>

#include "base/dispatch.h"
#include "base/saturate.h"
#include "engine/graph/operator.h"

namespace feedline {
namespace {

class Cast final : public Operator {
 public:
  explicit Cast(const Arguments& arguments) : dtype_(arguments.get<DType>("dtype")) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Tensor& output = sample.allocate(0, dtype_, input.shape(), input.layout());
    dispatch(input.dtype(), [&]<typename From>(From) {
      const auto* from = reinterpret_cast<const From*>(input.data());
      dispatch(dtype_, [&]<typename To>(To) {
        std::transform(from, from + input.shape().elements(), reinterpret_cast<To*>(output.data()),
                       [](From value) { return saturate<To>(value); });
      });
    });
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
