#include "operators/shared/elements.h"

#include <algorithm>
#include <numeric>

#include "base/dispatch.h"
#include "base/fail.h"
#include "base/saturate.h"

namespace feedline {

std::size_t axis_index(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} among {} axes", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::size_t axis_named(char name, const std::string& layout) {
  const std::size_t axis = layout.find(name);
  if (axis == std::string::npos) fail("the layout \"{}\" has no axis {}", layout, name);
  return axis;
}

AxisList::AxisList(const Arguments& arguments)
    : given_(arguments.has("axes") || arguments.has("axis_names")) {
  if (arguments.has("axes") && arguments.has("axis_names")) {
    fail("give `axes` or `axis_names`, not both");
  }
  if (arguments.has("axes")) axes_ = arguments.get<Extents>("axes");
  if (arguments.has("axis_names")) names_ = arguments.get<std::string>("axis_names");
}

std::vector<ArgumentSchema> AxisList::arguments(const char* doc) {
  return {{.name = "axes", .type = ArgumentType::kInts, .doc = doc},
          {.name = "axis_names",
           .type = ArgumentType::kString,
           .doc = "Their letters in the layout, in place of `axes`."}};
}

std::vector<std::size_t> AxisList::of(const Tensor& tensor) const {
  if (!axes_.empty() || !names_.empty()) return listed_in(tensor);
  std::vector<std::size_t> axes(tensor.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::vector<std::size_t> AxisList::listed_in(const Tensor& tensor) const {
  std::vector<std::size_t> axes;
  axes.reserve(axes_.size() + names_.size());
  for (const std::int64_t axis : axes_) axes.push_back(axis_index(axis, tensor.shape().rank()));
  for (const char name : names_) axes.push_back(axis_named(name, tensor.layout()));
  return axes;
}

std::pair<Shape, std::string> without_axes(const Tensor& tensor,
                                           const std::vector<std::size_t>& axes) {
  Extents extents;
  std::string layout;
  for (std::size_t axis = 0; axis < tensor.shape().rank(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) continue;
    extents.push_back(tensor.shape()[axis]);
    if (!tensor.layout().empty()) layout += tensor.layout()[axis];
  }
  return {Shape(extents), layout};
}

Shape shape_of(const std::vector<double>& extents) {
  Extents whole(extents.size());
  std::ranges::transform(extents, whole.begin(), saturate<std::int64_t, double>);
  return Shape(whole);
}

std::string checked_layout(std::string layout, const Shape& shape) {
  if (!layout.empty() && layout.size() != shape.rank()) {
    fail("the layout \"{}\" cannot describe the shape {}", layout, to_string(shape));
  }
  return layout;
}

void convert_into(const Tensor& source, const Tensor& target) {
  dispatch(source.dtype(), [&]<typename From>(From) {
    const auto* from = reinterpret_cast<const From*>(source.data());
    dispatch(target.dtype(), [&]<typename To>(To) {
      std::transform(from, from + source.shape().elements(), reinterpret_cast<To*>(target.data()),
                     [](From value) { return saturate<To>(value); });
    });
  });
}

void fill(const Tensor& tensor, double value) {
  dispatch(tensor.dtype(), [&]<typename T>(T) {
    std::fill_n(reinterpret_cast<T*>(tensor.data()), tensor.shape().elements(),
                as_filler<T>(value));
  });
}

void assign(const Tensor& tensor, std::span<const float> values) {
  dispatch(tensor.dtype(), [&]<typename T>(T) {
    std::transform(values.begin(), values.end(), reinterpret_cast<T*>(tensor.data()),
                   [](float value) { return saturate<T>(value); });
  });
}

std::vector<float> floats_of(const Tensor& tensor) {
  std::vector<float> values(tensor.shape().elements());
  dispatch(tensor.dtype(), [&]<typename T>(T) {
    const auto* from = reinterpret_cast<const T*>(tensor.data());
    std::transform(from, from + values.size(), values.begin(),
                   [](T value) { return static_cast<float>(value); });
  });
  return values;
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast(b, a);
  Extents extents = extents_of(a);
  for (std::size_t axis = 0; axis < b.rank(); ++axis) {
    std::int64_t& extent = extents[a.rank() - b.rank() + axis];
    if (extent != b[axis] && extent != 1 && b[axis] != 1) {
      fail_sample("the shapes {} and {} cannot be broadcast together", to_string(a), to_string(b));
    }
    if (extent == 1) extent = b[axis];
  }
  return Shape(extents);
}

void require_broadcast(const Shape& part, const Shape& whole) {
  if (broadcast(part, whole) != whole) {
    fail_sample("the shape {} cannot be broadcast to {}", to_string(part), to_string(whole));
  }
}

BroadcastIndex::BroadcastIndex(const Shape& part, const Shape& whole) : whole_(whole) {
  require_broadcast(part, whole);
  std::size_t stride = 1;
  for (std::size_t axis = part.rank(); axis-- > 0;) {
    strides_[whole.rank() - part.rank() + axis] = part[axis] == 1 ? 0 : stride;
    stride *= static_cast<std::size_t>(part[axis]);
  }
}

}  // namespace feedline
