#include <optional>
#include <string>

#include "operators/shared/cutting.h"
#include "operators/shared/slicing.h"

namespace feedline {
namespace {

class Slice final : public Operator {
 public:
  explicit Slice(const Arguments& arguments)
      : slicing_(arguments), cutting_(arguments), dtype_(given_dtype(arguments)) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_deferred_image(sample);
    if (!image) {
      const Tensor& input = sample.input(0);
      return cut(input, region(input.shape(), input.layout(), sample), sample);
    }
    image::Plan& plan = image->plan;
    Region wanted = region(image->shape(), image->layout(), sample);
    if (Slicing::crop(*image, wanted)) {
      if (dtype_.value_or(plan.dtype()) == plan.dtype())
        return give_image(sample, std::move(image));
      wanted = Region::whole(image->shape());
    }
    const auto pixels =
        Tensor::allocate(plan.dtype(), image->shape(), std::string(image->layout()));
    plan.render(view_of(pixels));
    cut(pixels, wanted, sample);
  }

 private:
  Region region(const Shape& shape, std::string_view layout, const Sample& sample) const {
    return cutting_.admit(slicing_.region(shape, layout, sample), shape);
  }

  void cut(const Tensor& input, const Region& wanted, Sample& sample) const {
    cutting_.cut(input, wanted, dtype_.value_or(input.dtype()), sample);
  }

  Slicing slicing_;
  Cutting cutting_;
  std::optional<DType> dtype_;
};

const Registration kSlice({
    .name = "slice",
    .doc = "Cuts a region out of a tensor. Give its anchor and shape as the second and third "
           "inputs, or use `start` with `end` or `shape`.",
    .max_inputs = 3,
    .arguments = joined({
        Slicing::arguments(),
        Cutting::arguments(),
        {dtype_argument(std::nullopt, /*alias=*/"output_dtype")},
    }),
    .hints = {"image_type"},
    .create = make<Slice>,
});

}  // namespace
}  // namespace feedline
