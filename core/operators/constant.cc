#include <algorithm>

#include "graph/operator.h"

namespace feedline {
namespace {

class Constant : public Operator {
 public:
  explicit Constant(const Arguments& arguments) : value_(arguments.get<Tensor>("value")) {}

  void run(Sample& sample) const override {
    // A copy, since the user may write to what a pipeline returns.
    const Tensor& out = sample.allocate(0, value_.dtype(), value_.shape(), value_.layout());
    std::copy_n(value_.data(), value_.bytes(), out.data());
  }

 private:
  Tensor value_;
};

const Registration kConstant({
    .name = "constant",
    .doc = "Gives the same array for every sample.",
    .min_inputs = 0,
    .max_inputs = 0,
    .arguments =
        {{.name = "value", .type = ArgumentType::kTensor, .doc = "The array.", .required = true}},
    .create = make<Constant>,
});

}  // namespace
}  // namespace feedline
