// zeros, ones and full, and their forms that take another tensor's shape.

#include <optional>

#include "operators/shared/arguments.h"
#include "operators/shared/strided.h"

namespace feedline {
namespace {

class Filled final : public Operator {
 public:
  /// Without `value`, the last input is the value.
  Filled(const Arguments& arguments, bool is_like, std::optional<double> value)
      : is_like_(is_like), value_(value) {
    if (value) dtype_ = given_dtype(arguments);
    if (is_like) return;
    shape_ = arguments.parameter("shape");
    layout_ = arguments.get<std::string>("layout");
  }

  void run(Sample& sample) const override {
    if (value_) return fill(allocate(sample, dtype_.value_or(DType::kInt32)), *value_);
    const Tensor& given = sample.input(sample.num_inputs() - 1);
    const Tensor& output = allocate(sample, given.dtype());
    const Shape &part = given.shape(), &whole = output.shape();
    require_broadcast(part, whole);
    const Tensor value = Tensor::allocate(output.dtype(), part);
    convert_into(given, value);
    Extents strides = strides_of(value);
    for (std::size_t axis = 0; axis < part.rank(); ++axis) strides[axis] *= part[axis] != 1;
    strides.insert(strides.begin(), whole.rank() - part.rank(), 0);
    copy_strided(value.data(), strides, output);
  }

 private:
  const Tensor& allocate(Sample& sample, DType dtype) const {
    if (is_like_) {
      const Tensor& model = sample.input(0);
      return sample.allocate(0, dtype_.value_or(model.dtype()), model.shape(), model.layout());
    }
    const Shape shape = shape_.present() ? shape_of(shape_.list(sample)) : Shape();
    return sample.allocate(0, dtype, shape, checked_layout(layout_, shape));
  }

  bool is_like_;
  std::optional<double> value_;
  std::optional<DType> dtype_;
  Parameter shape_;
  std::string layout_;
};

constexpr int kFromInput = -1;

template <bool kIsLike, int kLevel>
Registration filled(const char* name, const char* doc) {
  ArgumentList arguments;
  if (!kIsLike) {
    arguments = {{.name = "shape",
                  .type = ArgumentType::kInts,
                  .doc = "The shape of the result. The default is a scalar's.",
                  .per_sample = true},
                 {.name = "layout",
                  .type = ArgumentType::kString,
                  .doc = "The layout of the result.",
                  .default_value = std::string()}};
  }
  if (kLevel != kFromInput) {
    arguments.push_back(dtype_argument(kIsLike ? std::nullopt : std::optional(DType::kInt32)));
  }
  const std::size_t inputs = (kIsLike ? 1 : 0) + (kLevel == kFromInput ? 1 : 0);
  return Registration({.name = name,
                       .doc = doc,
                       .min_inputs = inputs,
                       .max_inputs = inputs,
                       .arguments = arguments,
                       .create = [](const Arguments& given) -> std::unique_ptr<Operator> {
                         return std::make_unique<Filled>(
                             given, kIsLike,
                             kLevel == kFromInput ? std::nullopt : std::optional<double>(kLevel));
                       }});
}

const Registration kFilled[] = {
    filled<false, 0>("zeros", "Gives an array of zeros."),
    filled<false, 1>("ones", "Gives an array of ones."),
    filled<false, kFromInput>("full", "Broadcasts its input to a shape."),
    filled<true, 0>("zeros_like", "Gives zeros of the input's shape and layout."),
    filled<true, 1>("ones_like", "Gives ones of the input's shape and layout."),
    filled<true, kFromInput>(
        "full_like", "Broadcasts its second input to the shape, layout and type of its first."),
};

}  // namespace
}  // namespace feedline
