#include <algorithm>

#include "base/fail.h"
#include "engine/graph/value.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

/// Sees the whole batch only to learn whether every sample is a single label.
class OneHot final : public BatchOperator {
 public:
  explicit OneHot(const Arguments& arguments)
      : classes_(arguments.get<std::int64_t>("num_classes")),
        axis_(arguments.get<std::int64_t>("axis")),
        name_(arguments.get<std::string>("axis_name")),
        on_(Tensor::allocate(arguments.get<DType>("dtype"), {})),
        off_(arguments.get<double>("off_value")) {
    if (classes_ < 1) fail("`num_classes` must be at least 1, not {}", classes_);
    if (name_.size() > 1) fail("`axis_name` must be one letter, not \"{}\"", name_);
    fill(on_, arguments.get<double>("on_value"));
  }

  void run_batch(std::span<Sample* const> samples) const override {
    const bool scalars = axis_ == -1 && std::all_of(samples.begin(), samples.end(), [](Sample* s) {
                           return s->input(0).shape().elements() == 1;
                         });
    for (Sample* sample : samples) encode(*sample, scalars);
  }

 private:
  void encode(Sample& sample, bool scalar) const {
    const Tensor& input = sample.input(0);
    Extents extents = scalar ? Extents() : extents_of(input.shape());
    std::string layout = scalar ? "" : input.layout();
    const std::size_t axis = axis_index(axis_, extents.size() + 1);
    const std::size_t inner = Shape(std::span(extents).subspan(axis)).elements();
    layout = !name_.empty() && layout.size() == extents.size() ? layout.insert(axis, name_) : "";
    extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(axis), classes_);

    const Tensor& output = sample.allocate(0, on_.dtype(), Shape(extents), layout);
    fill(output, off_);
    const std::vector<double> labels = numbers_in(input);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (!(labels[i] > -1 && labels[i] < static_cast<double>(classes_))) continue;
      const std::size_t row = i / inner * classes_ + static_cast<std::int64_t>(labels[i]);
      std::copy_n(on_.data(), on_.bytes(), output.data() + (row * inner + i % inner) * on_.bytes());
    }
  }

  std::int64_t classes_;
  std::int64_t axis_;
  std::string name_;
  Tensor on_;
  double off_;
};

const Registration kOneHot({
    .name = "one_hot",
    .doc = "Turns each label into a vector with one element on. A label out of range gives none. "
           "Samples of a single label become [num_classes], whatever their rank.",
    .arguments = {{.name = "num_classes",
                   .type = ArgumentType::kInt,
                   .doc = "The vector's length.",
                   .required = true},
                  {.name = "axis",
                   .type = ArgumentType::kInt,
                   .doc = "The new axis's place in the result.",
                   .default_value = -1},
                  {.name = "axis_name",
                   .type = ArgumentType::kString,
                   .doc = "The new axis's letter. Without one the result has no layout.",
                   .default_value = std::string()},
                  dtype_argument(DType::kFloat32),
                  {.name = "on_value",
                   .type = ArgumentType::kFloat,
                   .doc = "The value for the label's class.",
                   .default_value = 1},
                  {.name = "off_value",
                   .type = ArgumentType::kFloat,
                   .doc = "The value for the other classes.",
                   .default_value = 0}},
    .create = make<OneHot>,
});

}  // namespace
}  // namespace feedline
