#include <algorithm>

#include "base/dispatch.h"
#include "base/fail.h"
#include "base/saturate.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

template <typename From>
Tensor from_list(const Arguments& arguments, const std::vector<From>& values, DType default_type) {
  const Shape shape = arguments.has("shape") ? Shape(arguments.get<Extents>("shape"))
                                             : Shape{static_cast<std::int64_t>(values.size())};
  if (values.size() != 1 && values.size() != shape.elements()) {
    fail("{} values cannot fill the shape {}", values.size(), to_string(shape));
  }
  const std::string layout = checked_layout(arguments.get<std::string>("layout"), shape);
  Tensor tensor = Tensor::allocate(given_dtype(arguments).value_or(default_type), shape, layout);
  dispatch(tensor.dtype(), [&]<typename T>(T) {
    for (std::size_t i = 0; i < shape.elements(); ++i) {
      reinterpret_cast<T*>(tensor.data())[i] = saturate<T>(values[i % values.size()]);
    }
  });
  return tensor;
}

Tensor value_of(const Arguments& arguments) {
  const std::array given = {arguments.has("value"), arguments.has("fdata"), arguments.has("idata")};
  if (std::count(given.begin(), given.end(), true) != 1)
    fail("give one of `value`, `fdata` and `idata`");
  if (given[1])
    return from_list(arguments, arguments.get<std::vector<double>>("fdata"), DType::kFloat32);
  if (given[2]) return from_list(arguments, arguments.get<Extents>("idata"), DType::kInt32);
  if (arguments.has("shape") || arguments.has("dtype") || arguments.has("layout")) {
    fail("`value` has its own shape, type and layout");
  }
  return arguments.get<Tensor>("value");
}

class Constant final : public Operator {
 public:
  explicit Constant(const Arguments& arguments) : value_(value_of(arguments)) {}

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
    .arguments = {{.name = "value", .type = ArgumentType::kTensor, .doc = "The array, as it is."},
                  {.name = "fdata",
                   .type = ArgumentType::kFloats,
                   .doc = "The elements as floats, or one for all; float32 by default."},
                  {.name = "idata",
                   .type = ArgumentType::kInts,
                   .doc = "The elements as integers, or one for all; int32 by default."},
                  {.name = "shape",
                   .type = ArgumentType::kInts,
                   .doc = "The shape to give the elements; by default a flat list."},
                  {.name = "dtype",
                   .type = ArgumentType::kDType,
                   .doc = "The type to convert the elements to."},
                  {.name = "layout",
                   .type = ArgumentType::kString,
                   .doc = "The layout of the result, such as \"HWC\".",
                   .default_value = std::string()}},
    .create = make<Constant>,
});

}  // namespace
}  // namespace feedline
