#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

/// Visits each stretch of neighbours that share their statistics, with the index of those.
void for_each_run(std::span<float> values, const Shape& whole, const Shape& reduced,
                  const auto& visit) {
  require_broadcast(reduced, whole);
  Extents runs = extents_of(whole);
  std::size_t length = 1;
  for (std::size_t axis = runs.size(); axis-- > 0 && reduced[axis] == 1;)
    length *= std::exchange(runs[axis], 1);
  BroadcastIndex group(reduced, Shape(runs));
  for (std::size_t first = 0; first < values.size(); first += length)
    visit(values.subspan(first, length), group.next());
}

/// Normalises a group of samples by statistics that they share.
class Normalizer {
 public:
  explicit Normalizer(const Arguments& arguments)
      : axes_(arguments),
        mean_(arguments.parameter("mean")),
        stddev_(arguments.parameter("stddev")),
        scale_(arguments.get<double>("scale")),
        shift_(arguments.get<double>("shift")),
        epsilon_(arguments.get<double>("epsilon")),
        ddof_(arguments.get<double>("ddof")),
        dtype_(arguments.get<DType>("dtype")) {
    if (epsilon_ < 0 || ddof_ < 0) fail("`epsilon` and `ddof` must not be negative");
  }

  void apply(std::span<Sample* const> samples) const {
    const Shape reduced = reduced_shape(*samples[0]);
    std::vector<std::vector<float>> values;
    double count = 0;
    for (const Sample* sample : samples) {
      if (reduced_shape(*sample) != reduced)
        fail("the axes not reduced must be the same in all samples");
      values.push_back(floats_of(sample->input(0)));
      count += static_cast<double>(values.back().size()) / static_cast<double>(reduced.elements());
    }
    const auto each = [&](const auto& visit) {
      for (std::size_t k = 0; k < samples.size(); ++k)
        for_each_run(values[k], samples[k]->input(0).shape(), reduced, visit);
    };
    const auto sum_of = [](std::span<float> run, const auto& term) {
      return std::transform_reduce(run.begin(), run.end(), 0.0, std::plus(), term);
    };

    std::vector<double> mean = given(mean_, *samples[0], reduced);
    if (!mean_.present()) {
      each([&](std::span<float> run, std::size_t i) {
        mean[i] += sum_of(run, [](double value) { return value; });
      });
      for (double& sum : mean) sum /= count;
    }
    std::vector<double> factor = given(stddev_, *samples[0], reduced);
    if (!stddev_.present()) {
      each([&](std::span<float> run, std::size_t i) {
        factor[i] += sum_of(
            run, [centre = mean[i]](double value) { return (value - centre) * (value - centre); });
      });
    }
    for (double& f : factor) {
      const double variance = stddev_.present() ? f * f : count > ddof_ ? f / (count - ddof_) : 0;
      f = variance + epsilon_ > 0 ? scale_ / std::sqrt(variance + epsilon_) : 0;
    }
    each([&](std::span<float> run, std::size_t i) {
      const double centre = mean[i], gain = factor[i], shift = shift_;
      for (float& value : run) value = static_cast<float>((value - centre) * gain + shift);
    });

    for (std::size_t k = 0; k < samples.size(); ++k) {
      const Tensor& input = samples[k]->input(0);
      assign(samples[k]->allocate(0, dtype_, input.shape(), input.layout()), values[k]);
    }
  }

 private:
  /// The input's shape with 1 on the axes that statistics are taken over.
  Shape reduced_shape(const Sample& sample) const {
    const Tensor& input = sample.input(0);
    Extents extents = extents_of(input.shape());
    for (const std::size_t axis : axes_.of(input)) extents[axis] = 1;
    Shape shape(extents);
    for (const Parameter* parameter : {&mean_, &stddev_}) {
      if (parameter->present() && !axes_.given())
        shape = broadcast(shape, parameter->tensor(sample).shape());
    }
    return shape;
  }

  /// Returns the parameter broadcast to `reduced`, or zeros if the user did not give it.
  static std::vector<double> given(const Parameter& parameter, const Sample& sample,
                                   const Shape& reduced) {
    std::vector<double> result(reduced.elements());
    if (!parameter.present()) return result;
    const std::vector<double> values = parameter.list(sample);
    BroadcastIndex index(parameter.tensor(sample).shape(), reduced);
    for (double& value : result) value = values[index.next()];
    return result;
  }

  AxisList axes_;
  Parameter mean_, stddev_;
  double scale_, shift_, epsilon_, ddof_;
  DType dtype_;
};

struct PerSample final : Operator, Normalizer {
  using Normalizer::Normalizer;
  void run(Sample& sample) const override { apply(std::array{&sample}); }
};

struct PerBatch final : BatchOperator, Normalizer {
  using Normalizer::Normalizer;
  void run_batch(std::span<Sample* const> samples) const override { apply(samples); }
};

std::unique_ptr<Operator> create(const Arguments& arguments) {
  if (!arguments.get<bool>("batch")) return make<PerSample>(arguments);
  if (arguments.parameter("mean").varies() || arguments.parameter("stddev").varies()) {
    fail("with `batch`, `mean` and `stddev` cannot vary by sample");
  }
  return make<PerBatch>(arguments);
}

const Registration kNormalize({
    .name = "normalize",
    .doc = "Gives scale * (x - mean) / sqrt(stddev² + epsilon) + shift. A mean or stddev that is "
           "not given is measured; where there is no spread the result is `shift`.",
    .arguments =
        {{.name = "mean",
          .type = ArgumentType::kTensor,
          .doc = "What to subtract: a number, or an array that broadcasts to the input.",
          .per_sample = true},
         {.name = "stddev",
          .type = ArgumentType::kTensor,
          .doc = "What to divide by: a number, or an array that broadcasts to the input.",
          .per_sample = true},
         {.name = "axes",
          .type = ArgumentType::kInts,
          .doc =
              "The axes to measure over: by default all on which `mean` and `stddev` do not vary."},
         {.name = "axis_names",
          .type = ArgumentType::kString,
          .doc = "`axes` by their letters in the layout."},
         {.name = "batch",
          .type = ArgumentType::kBool,
          .doc = "Whether to measure over the whole batch.",
          .default_value = false},
         {.name = "scale",
          .type = ArgumentType::kFloat,
          .doc = "Multiplies the result.",
          .default_value = 1},
         {.name = "shift",
          .type = ArgumentType::kFloat,
          .doc = "Is added last.",
          .default_value = 0},
         {.name = "epsilon",
          .type = ArgumentType::kFloat,
          .doc = "Is added to the variance.",
          .default_value = 0},
         {.name = "ddof",
          .type = ArgumentType::kFloat,
          .doc = "The variance's divisor is the count less this.",
          .default_value = 0},
         dtype_argument(DType::kFloat32)},
    .create = create,
});

}  // namespace
}  // namespace feedline
