#include "operators/shared/strided.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace feedline {
namespace {

struct StridedAxis {
  std::int64_t extent, from, to;
};

/// With `kSize` known, the copies are single moves. 0 stands for any size.
template <int kSize>
void copy_axes(const std::byte* from, std::byte* to, std::span<const StridedAxis> axes,
               std::size_t any_size) {
  const StridedAxis outer = axes[0];
  if (axes.size() > 2) {
    for (std::int64_t i = 0; i < outer.extent; ++i) {
      copy_axes<kSize>(from + i * outer.from, to + i * outer.to, axes.subspan(1), any_size);
    }
    return;
  }
  // In strips, so that a transposition uses each cache line that it loads more than once.
  constexpr std::int64_t kStrip = 256;
  const StridedAxis inner = axes[1];
  for (std::int64_t first = 0; first < inner.extent; first += kStrip) {
    const std::int64_t end = std::min(first + kStrip, inner.extent);
    for (std::int64_t i = 0; i < outer.extent; ++i) {
#pragma GCC unroll 4
      for (std::int64_t j = first; j < end; ++j) {
        std::memcpy(to + i * outer.to + j * inner.to, from + i * outer.from + j * inner.from,
                    kSize > 0 ? kSize : any_size);
      }
    }
  }
}

}  // namespace

Extents strides_of(const Tensor& tensor) {
  Extents strides(tensor.shape().rank(), static_cast<std::int64_t>(size_of(tensor.dtype())));
  for (std::size_t axis = strides.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * tensor.shape()[axis];
  return strides;
}

void copy_strided(const std::byte* source, const Extents& strides, const Tensor& target) {
  copy_strided(source, strides, target, target.data(), target.shape());
}

void copy_strided(const std::byte* source, const Extents& strides, const Tensor& target,
                  std::byte* first, const Shape& shape) {
  if (shape.elements() == 0) return;
  // Axes that lie end to end on both sides become one, and the innermost such run is the unit.
  auto unit = static_cast<std::int64_t>(size_of(target.dtype()));
  const Extents own = strides_of(target);
  std::vector<StridedAxis> axes;
  for (std::size_t index = strides.size(); index-- > 0;) {
    const StridedAxis axis{shape[index], strides[index], own[index]};
    if (axis.extent == 1) continue;
    if (axes.empty() && axis.from == unit && axis.to == unit) {
      unit *= axis.extent;
    } else if (!axes.empty() && axis.from == axes.back().from * axes.back().extent &&
               axis.to == axes.back().to * axes.back().extent) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  axes.resize(std::max<std::size_t>(axes.size(), 2), {1, 0, 0});
  if (axes[0].extent < 8 && axes[1].extent > axes[0].extent) std::swap(axes[0], axes[1]);
  std::ranges::reverse(axes);
  const auto copy = [&]<int... kSizes>(std::integer_sequence<int, kSizes...>) {
    auto* chosen = copy_axes<0>;
    ((chosen = unit == kSizes ? copy_axes<kSizes> : chosen), ...);
    return chosen;
  }
  (std::integer_sequence<int, 1, 2, 3, 4, 8, 12, 16>());
  copy(source, first, axes, unit);
}

}  // namespace feedline
