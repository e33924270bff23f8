#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/dispatch.h"
#include "base/fail.h"
#include "operators/shared/strided.h"

namespace feedline {
namespace {

double for_axis(const std::vector<double>& values, std::size_t i, std::size_t axes,
                std::string_view name) {
  if (values.size() != 1 && values.size() != axes) {
    fail("`{}` needs one value, or one for each of {} axes, but has {}", name, axes, values.size());
  }
  return values[i % values.size()];
}

class Pad final : public BatchOperator {
 public:
  explicit Pad(const Arguments& arguments)
      : axes_(arguments),
        shape_(arguments.parameter("shape")),
        align_(arguments.parameter("align")),
        fill_(arguments.parameter("fill_value")) {}

  void run_batch(std::span<Sample* const> samples) const override {
    Extents largest(Shape::kMaxRank);
    for (const Sample* sample : samples) {
      const Shape& shape = sample->input(0).shape();
      std::transform(shape.begin(), shape.end(), largest.begin(), largest.begin(),
                     [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
    }
    for (Sample* sample : samples) {
      const Tensor& input = sample->input(0);
      const Tensor& output =
          sample->allocate(0, input.dtype(), padded(*sample, largest), input.layout());
      const double value = fill_.scalar(*sample);
      fill(output, is_integer(input.dtype()) ? std::trunc(value) : value);
      copy_strided(input.data(), strides_of(input), output, output.data(), input.shape());
    }
  }

 private:
  Shape padded(const Sample& sample, const Extents& largest) const {
    Extents extents = extents_of(sample.input(0).shape());
    const std::vector<std::size_t> axes = axes_.of(sample.input(0));
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const auto least = std::llround(for_axis(shape_.list(sample), i, axes.size(), "shape"));
      const auto step = std::llround(for_axis(align_.list(sample), i, axes.size(), "align"));
      if (step < 1) fail("`align` must be at least 1, not {}", step);
      std::int64_t& extent = extents[axes[i]];
      extent = std::max<std::int64_t>(extent, least > 0 ? least : largest[axes[i]]);
      extent = round_up(extent, step);
    }
    return Shape(extents);
  }

  AxisList axes_;
  Parameter shape_, align_, fill_;
};

const Registration kPadOperator({
    .name = "pad",
    .doc = "Pads samples at the end of each axis, by default to the largest in the batch.",
    .arguments =
        {{.name = "axes", .type = ArgumentType::kInts, .doc = "The axes to pad; by default all."},
         {.name = "axis_names",
          .type = ArgumentType::kString,
          .doc = "`axes` by their letters in the layout."},
         {.name = "shape",
          .type = ArgumentType::kInts,
          .doc = "Each padded axis's least extent; -1 is the batch's largest. Nothing is cut.",
          .default_value = -1,
          .per_sample = true},
         {.name = "align",
          .type = ArgumentType::kInts,
          .doc = "Rounds each padded axis's extent up to a multiple of this.",
          .default_value = 1,
          .per_sample = true},
         {.name = "fill_value",
          .type = ArgumentType::kFloat,
          .doc = "What to pad with.",
          .default_value = 0,
          .per_sample = true}},
    .create = make<Pad>,
});

}  // namespace
}  // namespace feedline
