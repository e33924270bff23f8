#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "engine/graph/value.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Reshape final : public Operator {
 public:
  explicit Reshape(const Arguments& arguments, std::optional<DType> dtype = {})
      : shape_(arguments.parameter("shape")),
        relative_(arguments.parameter("rel_shape")),
        dtype_(dtype) {
    if (arguments.has("src_dims")) sources_ = arguments.get<Extents>("src_dims");
    if (arguments.has("layout")) layout_ = arguments.get<std::string>("layout");
    const std::array given = {arguments.num_inputs() == 2, shape_.present(), relative_.present()};
    const auto ways = std::count(given.begin(), given.end(), true);
    if (ways > 1 || (ways == 0 && !layout_ && !dtype && !sources_)) {
      fail("give one of a shape input, `shape` and `rel_shape`, or a `layout`");
    }
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const DType dtype = dtype_.value_or(input.dtype());
    if (input.bytes() % size_of(dtype) != 0) {
      fail_sample("{} bytes are no whole number of {}", input.bytes(), name_of(dtype));
    }
    const Shape shape = completed(wanted(sample), input.shape(), input.bytes() / size_of(dtype));
    const std::string layout = checked_layout(layout_.value_or(layout_for(shape, input)), shape);
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(input.data()) % size_of(dtype) == 0;
    sample.forward(0, Tensor((is_aligned ? input : Tensor::copy_of(input.view())).storage(), dtype,
                             shape, layout));
  }

 private:
  std::vector<double> wanted(const Sample& sample) const {
    const Shape& shape = sample.input(0).shape();
    if (sample.num_inputs() == 2) return numbers_in(sample.input(1));
    if (shape_.present()) return shape_.list(sample);
    std::vector<double> extents(sources_ ? sources_->size() : shape.rank(), 1);
    if (relative_.present()) extents = relative_.list(sample);
    if (sources_ && sources_->size() != extents.size())
      fail("`src_dims` and `rel_shape` differ in length");
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t source = sources_ ? (*sources_)[axis] : static_cast<std::int64_t>(axis);
      if (extents[axis] < 0 || source < 0) continue;
      if (std::cmp_greater_equal(source, shape.rank()))
        fail("`rel_shape` has more axes than {}", to_string(shape));
      extents[axis] *= static_cast<double>(shape[source]);
    }
    if (dtype_ && !relative_.present() && !extents.empty()) {
      extents.back() *= static_cast<double>(size_of(sample.input(0).dtype())) / size_of(*dtype_);
    }
    return extents;
  }

  static std::string layout_for(const Shape& shape, const Tensor& input) {
    return shape.rank() == input.shape().rank() ? input.layout() : "";
  }

  static Shape completed(const std::vector<double>& wanted, const Shape& original,
                         std::size_t elements) {
    Extents extents(wanted.size());
    std::transform(wanted.begin(), wanted.end(), extents.begin(),
                   [](double e) { return std::llround(e); });
    const auto open = std::find_if(extents.begin(), extents.end(), [](auto e) { return e < 0; });
    if (open != extents.end()) {
      *open = 1;
      const std::size_t rest = Shape(extents).elements();
      *open = static_cast<std::int64_t>(rest == 0 ? 0 : elements / rest);
    }
    const Shape shape(extents);
    if (shape.elements() != elements) {
      fail_sample("cannot reshape {} to {}", to_string(original), to_string(shape));
    }
    return shape;
  }

  Parameter shape_, relative_;
  std::optional<DType> dtype_;
  std::optional<Extents> sources_;
  std::optional<std::string> layout_;
};

ArgumentList reshape_arguments() {
  return {{.name = "shape",
           .type = ArgumentType::kFloats,
           .doc = "The new shape. One extent may be -1, to take what remains.",
           .per_sample = true},
          {.name = "rel_shape",
           .type = ArgumentType::kFloats,
           .doc = "`shape` as multiples of the input's extents.",
           .per_sample = true},
          {.name = "layout",
           .type = ArgumentType::kString,
           .doc = "The new layout. By default it is kept if the rank is."},
          {.name = "src_dims",
           .type = ArgumentType::kInts,
           .doc = "For each axis of the result, the input's whose extent it takes, or -1 for 1."}};
}

const Registration kReshape({
    .name = "reshape",
    .doc = "Gives the same elements another shape or layout. A second input is the shape.",
    .max_inputs = 2,
    .arguments = reshape_arguments(),
    .create = make<Reshape>,
});

const Registration kReinterpret({
    .name = "reinterpret",
    .doc = "As `reshape`, and also takes the same bytes for another type. By default the last axis "
           "makes up for that.",
    .max_inputs = 2,
    .arguments = joined({reshape_arguments(), {dtype_argument(std::nullopt)}}),
    .create = [](const Arguments& arguments) -> std::unique_ptr<Operator> {
      return std::make_unique<Reshape>(arguments, given_dtype(arguments));
    },
});

}  // namespace
}  // namespace feedline
