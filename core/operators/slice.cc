#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "operators/shared/slicing.h"

namespace feedline {
namespace {

class Slice final : public Operator {
 public:
  explicit Slice(const Arguments& arguments)
      : slicing_(arguments),
        policy_(static_cast<Policy>(
            choice(arguments, "out_of_bounds_policy", {"error", "pad", "trim_to_shape"}))),
        fill_values_(arguments.get<std::vector<double>>("fill_values")),
        dtype_(given_dtype(arguments)) {}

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
  enum class Policy : std::uint8_t { kError, kPad, kTrim };

  Region region(const Shape& shape, std::string_view layout, const Sample& sample) const {
    const Region given = slicing_.region(shape, layout, sample);
    if (policy_ == Policy::kError)
      Slicing::check_inside(given, shape, "set `out_of_bounds_policy`");
    return policy_ == Policy::kTrim ? given.clipped_to(shape) : given;
  }

  void cut(const Tensor& input, const Region& wanted, Sample& sample) const {
    const Shape shape = wanted.shape();
    const Region inside = wanted.clipped_to(input.shape());
    if (inside != wanted) check_padding(shape, input.shape());
    const Tensor& output =
        sample.allocate(0, dtype_.value_or(input.dtype()), shape, input.layout());
    if (inside != wanted) fill_region(output, Region::whole(shape), "fill_values", fill_values_);
    copy_region(input, inside, output, inside.within(wanted));
  }

  /// Catches pixel coordinates that were read as fractions, which would allocate terabytes.
  static void check_padding(const Shape& padded, const Shape& input) {
    double elements = 1;
    for (const std::int64_t extent : padded) elements *= extent;
    if (elements > input.elements() + 4.0 * image::kMaxPixels) {
      fail<ErrorKind::kValue>(
          "cannot pad an input of shape {} to {}; if the region is not in fractions, set "
          "`normalized_anchor` and `normalized_shape` to False",
          to_string(input), to_string(padded));
    }
  }

  Slicing slicing_;
  Policy policy_;
  std::vector<double> fill_values_;
  std::optional<DType> dtype_;
};

const Registration kSlice({
    .name = "slice",
    .doc = "Cuts a region out of a tensor. Give its anchor and shape as the second and third "
           "inputs, or use `start` with `end` or `shape`.",
    .max_inputs = 3,
    .arguments = joined({
        Slicing::arguments(),
        {{.name = "out_of_bounds_policy",
          .type = ArgumentType::kString,
          .doc = R"(For a region that leaves the input: "error", "pad" or "trim_to_shape".)",
          .default_value = std::string("error")},
         {.name = "fill_values",
          .type = ArgumentType::kFloats,
          .doc = "What padding holds: one value, or one for each channel of the result.",
          .default_value = std::vector{0.0}},
         dtype_argument(std::nullopt, /*alias=*/"output_dtype")},
    }),
    .hints = {"image_type"},
    .create = make<Slice>,
});

}  // namespace
}  // namespace feedline
