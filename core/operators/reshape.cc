#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "engine/graph/value.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Reshape final : public Operator {
 public:
  explicit Reshape(const Arguments& arguments)
      : shape_(arguments.parameter("shape")), relative_(arguments.parameter("rel_shape")) {
    if (arguments.has("layout")) layout_ = arguments.get<std::string>("layout");
    const std::array given = {arguments.num_inputs() == 2, shape_.present(), relative_.present()};
    const auto ways = std::count(given.begin(), given.end(), true);
    if (ways > 1 || (ways == 0 && !layout_)) {
      fail("give one of a shape input, `shape` and `rel_shape`, or a `layout`");
    }
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Shape shape = completed(wanted(sample), input.shape());
    const std::string layout =
        layout_.value_or(shape.rank() == input.shape().rank() ? input.layout() : "");
    if (!layout.empty() && layout.size() != shape.rank()) {
      fail("the layout \"{}\" cannot describe the shape {}", layout, to_string(shape));
    }
    sample.forward(0, Tensor(input.storage(), input.dtype(), shape, layout));
  }

 private:
  std::vector<double> wanted(const Sample& sample) const {
    const Shape& shape = sample.input(0).shape();
    if (sample.num_inputs() == 2) return numbers_in(sample.input(1));
    if (shape_.present()) return shape_.list(sample);
    if (!relative_.present()) return {shape.begin(), shape.end()};
    std::vector<double> extents = relative_.list(sample);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] < 0) continue;
      if (axis >= shape.rank()) fail("`rel_shape` has more axes than {}", to_string(shape));
      extents[axis] *= static_cast<double>(shape[axis]);
    }
    return extents;
  }

  static Shape completed(const std::vector<double>& wanted, const Shape& original) {
    Extents extents(wanted.size());
    std::transform(wanted.begin(), wanted.end(), extents.begin(),
                   [](double e) { return std::llround(e); });
    const auto open = std::find_if(extents.begin(), extents.end(), [](auto e) { return e < 0; });
    if (open != extents.end()) {
      *open = 1;
      const std::size_t rest = Shape(extents).elements();
      *open = static_cast<std::int64_t>(rest == 0 ? 0 : original.elements() / rest);
    }
    const Shape shape(extents);
    if (shape.elements() != original.elements()) {
      fail_sample("cannot reshape {} to {}", to_string(original), to_string(shape));
    }
    return shape;
  }

  Parameter shape_, relative_;
  std::optional<std::string> layout_;
};

const Registration kReshape({
    .name = "reshape",
    .doc = "Gives the same elements another shape or layout. A second input is the shape.",
    .max_inputs = 2,
    .arguments = {{.name = "shape",
                   .type = ArgumentType::kFloats,
                   .doc = "The new shape. One extent may be -1, to take what remains.",
                   .per_sample = true},
                  {.name = "rel_shape",
                   .type = ArgumentType::kFloats,
                   .doc = "`shape` as multiples of the input's extents.",
                   .per_sample = true},
                  {.name = "layout",
                   .type = ArgumentType::kString,
                   .doc = "The new layout. By default it is kept if the rank is."}},
    .create = make<Reshape>,
});

}  // namespace
}  // namespace feedline
