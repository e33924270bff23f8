#include <algorithm>

#include "engine/graph/operator.h"

namespace feedline {
namespace {

class Copy final : public Operator {
 public:
  explicit Copy(const Arguments& /*arguments*/) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Tensor& output = sample.allocate(0, input.dtype(), input.shape(), input.layout());
    std::copy_n(input.data(), input.bytes(), output.data());
  }
};

const Registration kCopy(
    {.name = "copy", .doc = "Copies its input.", .is_identity = true, .create = make<Copy>});

}  // namespace
}  // namespace feedline
