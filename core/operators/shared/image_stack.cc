#include "operators/shared/image_stack.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

int& extent_along(char axis, ImageStack::Size& size) {
  if (axis == 'F' || axis == 'D') return axis == 'F' ? size.frames : size.depth;
  return axis == 'H' ? size.extent.height : axis == 'W' ? size.extent.width : size.channels;
}

}  // namespace

ImageStack::ImageStack(Tensor tensor) : tensor_(std::move(tensor)), axes_(tensor_.layout()) {
  const Shape& shape = tensor_.shape();
  if (axes_.empty()) axes_ = shape.rank() == 2 ? "HW" : "HWC";
  const auto has = [&](char axis) { return axes_.find(axis) != std::string::npos; };
  if (axes_.size() != shape.rank() || !has('H') || !has('W') ||
      std::ranges::count_if(std::string_view("FDHWC"), has) != std::ssize(axes_)) {
    fail(
        "expected images of a layout such as HWC, CHW, FHWC or DHWC, got shape {} and layout "
        "\"{}\"; {}",
        to_string(shape), tensor_.layout(),
        shape.rank() == 1 ? "decode it first, with decoders.image" : "reshape can set the layout");
  }
  double images = 1;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (axes_[axis] == 'F' || axes_[axis] == 'D') images *= shape[axis];
    if (std::max<double>(shape[axis], images) > image::kMaxPixels) {
      fail_sample("an image of shape {} is too large; no side may exceed {}", to_string(shape),
                  image::kMaxPixels);
    }
    extent_along(axes_[axis], size_) = static_cast<int>(shape[axis]);
  }
}

ImageStack ImageStack::allocate(Sample& sample, DType dtype, const Size& size,
                                std::string_view layout) const {
  Size wanted = size;
  std::vector<std::int64_t> extents;
  for (const char axis : layout.empty() ? axes_ : layout)
    extents.push_back(extent_along(axis, wanted));
  return ImageStack(
      sample.allocate(0, dtype, Shape(extents), layout.empty() ? tensor_.layout() : layout));
}

std::ptrdiff_t ImageStack::stride_of(char axis) const {
  auto stride = static_cast<std::ptrdiff_t>(size_of(dtype()));
  for (std::size_t i = axes_.size(); i-- > 0 && axes_[i] != axis;) stride *= tensor_.shape()[i];
  return stride;
}

image::View ImageStack::at(int frame, int z) const {
  return {tensor_.data() + frame * stride_of('F') + z * stride_of('D'),
          dtype(),
          size_.extent,
          size_.channels,
          stride_of('H'),
          stride_of('W'),
          stride_of('C')};
}

bool is_stack(const Tensor& tensor) {
  const std::string& layout = tensor.layout();
  return tensor.shape().rank() != 3 || !(layout.empty() || layout == "HWC" || layout == "CHW");
}

void edit_images(Sample& sample, const std::function<void(image::Plan&)>& edit,
                 bool reverses_depth) {
  if (auto image = take_single_image(sample)) {
    edit(image->plan);
    return give_image(sample, std::move(image));
  }
  const ImageStack source(sample.input(0));
  const auto edited = [&](int frame, int z) {
    image::Plan plan(source.at(frame, z));
    edit(plan);
    return plan;
  };
  ImageStack::Size size = source.size();
  const image::Plan first = edited(0, 0);
  size.extent = first.extent();
  const ImageStack target = source.allocate(sample, first.dtype(), size);
  for (int i = 0; i < target.count(); ++i) {
    const int z = i % size.depth;
    edited(i / size.depth, reverses_depth ? size.depth - 1 - z : z).render(target[i]);
  }
}

void filter_volume(
    const ImageStack& source, const image::Taps& depth, const ImageStack& target,
    const std::function<void(const image::View&, const image::View&)>& filter_slice) {
  const auto [frames, slices, extent, channels] = target.size();
  if (target.count() == 0) return;
  if (depth.count == 1) {
    for (int i = 0; i < target.count(); ++i) {
      filter_slice(source.at(i / slices, depth.needed.first + depth.first[i % slices]), target[i]);
    }
    return;
  }
  // Planar memory is filtered plane by plane, which needs no shuffling.
  const int together = source[0].has_packed_rows() && target[0].has_packed_rows() ? channels : 1;
  const auto values = static_cast<std::size_t>(extent.area()) * together;
  const auto view_of = [&, extent = extent](float* data) {
    return image::View::interleaved(reinterpret_cast<std::byte*>(data), DType::kFloat32, extent,
                                    together);
  };
  // The slices that one result needs, each kept at its index modulo their number.
  std::vector<float> ring(values * depth.count), sums(values);
  for (int frame = 0; frame < frames; ++frame) {
    for (int channel = 0; channel < channels; channel += together) {
      std::vector<int> kept(depth.count, -1);
      for (int z = 0; z < slices; ++z) {
        std::ranges::fill(sums, 0);
        for (int index = depth.first[z]; const float weight : depth.weights_of(z)) {
          const int from = depth.needed.first + index++;
          if (weight == 0) continue;
          float* slice = &ring[from % depth.count * values];
          if (std::exchange(kept[from % depth.count], from) != from) {
            filter_slice(source.at(frame, from).with_channels(channel, together), view_of(slice));
          }
          for (std::size_t i = 0; i < values; ++i) sums[i] += weight * slice[i];
        }
        image::Plan(view_of(sums.data()))
            .render(target.at(frame, z).with_channels(channel, together));
      }
    }
  }
}

}  // namespace feedline
