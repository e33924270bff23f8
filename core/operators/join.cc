#include <algorithm>

#include "base/fail.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

constexpr std::size_t kMostInputs = 999;

/// Concatenates along an existing axis or, if kStacks, stacks along a new one.
template <bool kStacks>
class Join final : public Operator {
 public:
  explicit Join(const Arguments& arguments) : axis_(arguments.get<std::int64_t>("axis")) {
    if (!arguments.has("axis_name")) return;
    name_ = arguments.get<std::string>("axis_name");
    if (name_.size() != 1) fail("`axis_name` must be one letter, not \"{}\"", name_);
    if (!kStacks && arguments.has("axis")) fail("give `axis` or `axis_name`, not both");
  }

  void run(Sample& sample) const override {
    const Tensor& first = sample.input(0);
    std::string layout = first.layout();
    const std::size_t axis = kStacks || name_.empty()
                                 ? axis_index(axis_, first.shape().rank() + (kStacks ? 1 : 0))
                                 : axis_named(name_[0], layout);
    if (kStacks) {
      const bool named = !name_.empty() && layout.size() == first.shape().rank();
      layout = named ? layout.insert(axis, name_) : "";
    }
    const Shape shape = joined_shape(sample, axis);
    std::byte* out = sample.allocate(0, first.dtype(), shape, layout).data();
    const std::size_t blocks = Shape(std::span(shape.begin(), axis)).elements();
    for (std::size_t block = 0; block < blocks; ++block) {
      for (std::size_t k = 0; k < sample.num_inputs(); ++k) {
        const std::size_t bytes = sample.input(k).bytes() / blocks;
        out = std::copy_n(sample.input(k).data() + block * bytes, bytes, out);
      }
    }
  }

 private:
  static Shape joined_shape(const Sample& sample, std::size_t axis) {
    const Tensor& first = sample.input(0);
    Extents extents = extents_of(first.shape());
    std::int64_t total = 0;
    for (std::size_t k = 0; k < sample.num_inputs(); ++k) {
      const Tensor& input = sample.input(k);
      if (!kStacks && input.shape().rank() == extents.size()) extents[axis] = input.shape()[axis];
      if (input.dtype() != first.dtype() || input.shape() != Shape(extents)) {
        fail_sample("cannot join {} {} and {} {} along axis {}", name_of(first.dtype()),
                    to_string(first.shape()), name_of(input.dtype()), to_string(input.shape()),
                    axis);
      }
      total += kStacks ? 1 : extents[axis];
    }
    if (kStacks) extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(axis), 0);
    extents[axis] = total;
    return Shape(extents);
  }

  std::int64_t axis_;
  std::string name_;
};

const Registration kCat({
    .name = "cat",
    .doc = "Joins its inputs along an axis that they have.",
    .max_inputs = kMostInputs,
    .arguments = {{.name = "axis",
                   .type = ArgumentType::kInt,
                   .doc = "The axis to join along. Negative counts from the end.",
                   .default_value = 0},
                  {.name = "axis_name",
                   .type = ArgumentType::kString,
                   .doc = "The axis by its letter in the layout."}},
    .create = make<Join<false>>,
});

const Registration kStack({
    .name = "stack",
    .doc = "Joins inputs of one shape along a new axis.",
    .max_inputs = kMostInputs,
    .arguments = {{.name = "axis",
                   .type = ArgumentType::kInt,
                   .doc = "The new axis's place in the result.",
                   .default_value = 0},
                  {.name = "axis_name",
                   .type = ArgumentType::kString,
                   .doc = "The new axis's letter. Without one the result has no layout."}},
    .create = make<Join<true>>,
});

}  // namespace
}  // namespace feedline
