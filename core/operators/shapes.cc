#include <algorithm>

#include "base/dispatch.h"
#include "base/saturate.h"
#include "operators/shared/arguments.h"

namespace feedline {
namespace {

class Shapes final : public Operator {
 public:
  explicit Shapes(const Arguments& arguments) : dtype_(arguments.get<DType>("dtype")) {}

  void run(Sample& sample) const override {
    const Shape& shape = sample.input(0).shape();
    const Tensor& output = sample.allocate(0, dtype_, {static_cast<std::int64_t>(shape.rank())});
    dispatch(dtype_, [&]<typename T>(T) {
      std::transform(shape.begin(), shape.end(), reinterpret_cast<T*>(output.data()),
                     saturate<T, std::int64_t>);
    });
  }

 private:
  DType dtype_;
};

const Registration kShapes({
    .name = "shapes",
    .doc = "Gives each sample's shape.",
    .arguments = {dtype_argument(DType::kInt64, /*alias=*/"type")},
    .create = make<Shapes>,
});

}  // namespace
}  // namespace feedline
