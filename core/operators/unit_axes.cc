// squeeze and expand_dims, which take away and add axes of extent 1.

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Squeeze final : public Operator {
 public:
  explicit Squeeze(const Arguments& arguments) : axes_(arguments) {
    if (!axes_.given()) fail<ErrorKind::kValue>("give `axes` or `axis_names`");
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const auto [shape, layout] = without_axes(input, axes_.listed_in(input));
    if (shape.elements() != input.shape().elements()) {
      fail_sample("cannot squeeze {} to {}", to_string(input.shape()), to_string(shape));
    }
    sample.forward(0, Tensor(input.storage(), input.dtype(), shape, layout));
  }

 private:
  AxisList axes_;
};

const Registration kSqueeze({
    .name = "squeeze",
    .doc = "Removes axes of extent 1.",
    .arguments = AxisList::arguments("The axes to remove."),
    .create = make<Squeeze>,
});

class ExpandDims final : public Operator {
 public:
  explicit ExpandDims(const Arguments& arguments) {
    const auto& axes = arguments.get<Extents>("axes");
    const auto& names = arguments.get<std::string>("new_axis_names");
    if (!names.empty() && names.size() != axes.size()) {
      fail<ErrorKind::kValue>("`new_axis_names` needs a letter for each of the `axes`");
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] < 0 || !added_.emplace(axes[i], names.empty() ? "" : names.substr(i, 1)).second) {
        fail<ErrorKind::kValue>("`axes` must be distinct and not negative, got {}", axes[i]);
      }
    }
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    Extents extents = extents_of(input.shape());
    std::string layout = input.layout();
    for (const auto& [axis, name] : added_) {
      extents.insert(extents.begin() + axis_index(axis, extents.size() + 1), 1);
      layout.insert(std::min<std::size_t>(axis, layout.size()), name);
    }
    if (layout.size() != extents.size()) layout.clear();
    sample.forward(0, Tensor(input.storage(), input.dtype(), Shape(extents), layout));
  }

 private:
  std::map<std::int64_t, std::string> added_;
};

const Registration kExpandDims({
    .name = "expand_dims",
    .doc = "Adds axes of extent 1.",
    .arguments = {{.name = "axes",
                   .type = ArgumentType::kInts,
                   .doc = "Their places in the result.",
                   .required = true},
                  {.name = "new_axis_names",
                   .type = ArgumentType::kString,
                   .doc = "Their letters. Without them, the result has no layout.",
                   .default_value = std::string()}},
    .create = make<ExpandDims>,
});

}  // namespace
}  // namespace feedline
