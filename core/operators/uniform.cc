#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/dispatch.h"
#include "base/fail.h"
#include "operators/shared/drawing.h"

namespace feedline {
namespace {

class Uniform final : public Operator {
 public:
  explicit Uniform(const Arguments& arguments)
      : drawing_(arguments),
        range_(arguments.parameter("range")),
        values_(arguments.parameter("values")) {
    if (arguments.has("range") && values_.present()) {
      fail<ErrorKind::kValue>("give either `range` or `values`, not both");
    }
  }

  void run(Sample& sample) const override {
    values_.present() ? draw_among(values_.list(sample), sample)
                      : draw_between(range_.list(sample), sample);
  }

 private:
  void draw_among(const std::vector<double>& values, Sample& sample) const {
    if (values.empty()) fail<ErrorKind::kValue>("`values` must not be empty");
    drawing_.fill(sample, [&](Random& random) { return values[random.below(values.size())]; });
  }

  void draw_between(const std::vector<double>& range, Sample& sample) const {
    if (range.size() != 2 || !(range[0] <= range[1])) {
      fail<ErrorKind::kValue>("`range` must be [low, high] with low <= high, got [{}]",
                              fmt::join(range, ", "));
    }
    const DType dtype = drawing_.dtype();
    const bool whole = is_integer(dtype);
    const double low = whole ? std::trunc(range[0]) : range[0];
    const double high = whole ? std::trunc(range[1]) : range[1];
    // Rounding to single precision must not reach the end that is left out.
    const double last = dtype == DType::kFloat32 ? std::nextafterf(high, low) : high;
    drawing_.fill(sample,
                  [&](Random& random) { return std::min(random.uniform(low, high), last); });
  }

  Drawing drawing_;
  Parameter range_, values_;
};

const Registration kUniform({
    .name = "random.uniform",
    .doc = "Draws numbers evenly from a range or a list.",
    .aliases = {"uniform"},
    .min_inputs = 0,
    .arguments = joined({
        {{.name = "range",
          .type = ArgumentType::kFloats,
          .doc = "The interval [low, high). For an integer `dtype` the draws are rounded, so both "
                 "ends occur, half as often as the rest; `values` gives equal chances.",
          .default_value = std::vector{-1.0, 1.0},
          .per_sample = true},
         {.name = "values",
          .type = ArgumentType::kFloats,
          .doc = "The numbers to choose among, in place of `range`.",
          .per_sample = true}},
        Drawing::arguments(DType::kFloat32),
    }),
    .random = true,
    .create = make<Uniform>,
});

}  // namespace
}  // namespace feedline
