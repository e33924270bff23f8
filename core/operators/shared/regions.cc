#include "operators/shared/regions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.h"
#include "image/plan.h"
#include "operators/shared/strided.h"

namespace feedline {
namespace {

constexpr int kLongestAxis = std::numeric_limits<int>::max();

/// Splits a region into views, so that image kernels can work on it. Its last three axes are HWC.
std::vector<image::View> views_of(const Tensor& tensor, const Region& region) {
  const Shape shape = region.shape();
  if (shape.elements() == 0) return {};
  std::vector<image::View> views{
      image::View::interleaved(tensor.data(), tensor.dtype(), {1, 1}, 1)};
  auto stride = static_cast<std::ptrdiff_t>(size_of(tensor.dtype()));
  for (std::size_t depth = 0; depth < shape.rank(); ++depth) {
    const std::size_t axis = shape.rank() - 1 - depth;
    const auto size = static_cast<int>(checked_coordinate(shape[axis]));
    for (image::View& view : views) view.data += region.first[axis] * stride;
    image::View& view = views.front();
    if (depth == 0) {
      view.channels = size;
      view.pixel_stride = size * stride;
    } else if (depth == 1) {
      view.extent.width = size;
      view.pixel_stride = stride;
    } else if (depth == 2) {
      view.extent.height = size;
      view.row_stride = stride;
    } else {
      const std::size_t inner = views.size();
      views.resize(inner * size);
      for (std::size_t i = inner; i < views.size(); ++i) {
        views[i] = views[i - inner];
        views[i].data += stride;
      }
    }
    stride *= tensor.shape()[axis];
  }
  return views;
}

}  // namespace

Region Region::whole(const Shape& shape) {
  return {std::vector<std::int64_t>(shape.rank()), {shape.begin(), shape.end()}};
}

Shape Region::shape() const { return Shape(within(*this).end); }

Region Region::clipped_to(const Shape& shape) const {
  Region clipped = *this;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    clipped.first[axis] = std::clamp<std::int64_t>(first[axis], 0, shape[axis]);
    clipped.end[axis] = std::clamp(end[axis], clipped.first[axis], shape[axis]);
  }
  return clipped;
}

Region Region::within(const Region& outer) const {
  Region moved = *this;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    moved.first[axis] -= outer.first[axis];
    moved.end[axis] -= outer.first[axis];
  }
  return moved;
}

ArgumentList RegionAxes::arguments(std::string_view default_names) {
  return {
      {.name = "axes",
       .type = ArgumentType::kInts,
       .doc =
           "The axes that the coordinates refer to, by index; negative ones count from the last.",
       .per_sample = true},
      {.name = "axis_names",
       .type = ArgumentType::kString,
       .doc = "The axes by their letters in the layout, in place of `axes`. If the input has no "
              "layout, the default's H and W are its first two axes.",
       .default_value = std::string(default_names)},
  };
}

RegionAxes::RegionAxes(const Arguments& arguments)
    : indices_(arguments.parameter("axes")),
      names_(arguments.get<std::string>("axis_names")),
      names_given_(arguments.has("axis_names")) {
  if (indices_.present() && names_given_) {
    fail<ErrorKind::kValue>("give either `axes` or `axis_names`");
  }
}

std::vector<std::size_t> RegionAxes::in(std::size_t rank, std::string_view layout,
                                        const Sample& sample) const {
  std::vector<std::size_t> axes;
  if (indices_.present()) {
    for (const double index : indices_.list(sample)) {
      const double axis = index < 0 ? index + rank : index;
      if (!(0 <= axis && axis < rank)) {
        fail<ErrorKind::kValue>("`axes` has {}, but the input has only {} axes", index, rank);
      }
      axes.push_back(static_cast<std::size_t>(axis));
    }
  } else if (names_.empty() && !names_given_) {
    for (std::size_t axis = 0; axis < rank; ++axis) axes.push_back(axis);
  } else {
    if (layout.empty() && !names_given_ && rank >= 2) layout = "HW";
    for (const char name : names_) {
      axes.push_back(layout.find(name));
      if (axes.back() == std::string_view::npos) {
        fail<ErrorKind::kValue>(
            R"(the input's layout "{}" lacks an axis of "{}"; give `axes` or `axis_names`)", layout,
            names_);
      }
    }
  }
  for (const std::size_t axis : axes) {
    if (std::ranges::count(axes, axis) > 1) fail<ErrorKind::kValue>("axis {} is given twice", axis);
  }
  return axes;
}

std::int64_t checked_coordinate(double whole_number) {
  if (!(std::abs(whole_number) <= kLongestAxis)) {
    fail<ErrorKind::kValue>("a coordinate must be within {} of zero, got {}", kLongestAxis,
                            whole_number);
  }
  return static_cast<std::int64_t>(whole_number);
}

void copy_region(const Tensor& from, const Region& source, const Tensor& to, const Region& target) {
  if (from.dtype() == to.dtype()) {
    const auto corner_of = [](const Tensor& tensor, const Region& region) {
      return tensor.data() + std::inner_product(region.first.begin(), region.first.end(),
                                                strides_of(tensor).begin(), std::int64_t{0});
    };
    const Shape shape = source.shape();
    if (shape.elements() > 0)
      copy_strided(corner_of(from, source), strides_of(from), to, corner_of(to, target), shape);
    return;
  }
  const std::vector<image::View> sources = views_of(from, source), targets = views_of(to, target);
  for (std::size_t i = 0; i < sources.size(); ++i) image::Plan(sources[i]).render(targets[i]);
}

void fill_region(const Tensor& tensor, const Region& region, std::string_view name,
                 const std::vector<double>& values) {
  if (values.size() == 1) {
    for (const image::View& view : views_of(tensor, region)) fill(view, values.front());
    return;
  }
  const std::size_t axis = tensor.layout().find('C');
  if (axis == std::string::npos) {
    fail<ErrorKind::kValue>(R"(`{}` must be one value, since the layout "{}" has no C)", name,
                            tensor.layout());
  }
  Region channel = region;
  for (std::int64_t c = region.first[axis]; c < region.end[axis]; ++c) {
    channel.first[axis] = c;
    channel.end[axis] = c + 1;
    fill_region(tensor, channel, name, {for_channel(name, values, c, tensor.shape()[axis])});
  }
}

}  // namespace feedline
