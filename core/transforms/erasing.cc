#include "transforms/erasing.h"

#include <cmath>
#include <numbers>

#include "base/dispatch.h"
#include "base/saturate.h"

namespace feedline::transforms {
namespace {

/// Box and Muller's transform in floats, for two values from each draw. It is several times as fast
/// as Random::normal(), which a patch would call tens of thousands of times.
template <typename T>
void fill_with_noise(T* values, int count, Random& random) {
  for (int i = 0; i < count; i += 2) {
    const std::uint64_t bits = random.bits();
    const float radius = std::sqrt(-2 * std::log(static_cast<float>((bits >> 40) + 1) * 0x1p-24F));
    const float angle = static_cast<float>(bits & 0xFFFFFF) * 0x1p-23F * std::numbers::pi_v<float>;
    const float first = radius * std::cos(angle), second = radius * std::sin(angle);
    values[i] = saturate<T>(first);
    if (i + 1 < count) values[i + 1] = saturate<T>(second);
  }
}

}  // namespace

Erasing::Erasing(const Json& step)
    : chance_(number(step, "chance", 0, 1)),
      fewest_(static_cast<int>(number(step, "fewest", 0, 1000))),
      most_(static_cast<int>(number(step, "most", fewest_, 1000))),
      area_(step, "area"),
      ratio_(step, "ratio"),
      paint_(static_cast<Paint>(option(step, "paint", {"values", "channel_noise", "pixel_noise"}))),
      values_(step.at("values").get<std::array<double, 3>>()) {}

void Erasing::operator()(const image::View& target, Random& random) const {
  if (random.uniform() >= chance_) return;
  const image::Extent extent = target.extent;
  const int count = fewest_ + static_cast<int>(random.below(most_ - fewest_ + 1));
  for (int i = 0; i < count; ++i) {
    for (int attempt = 0; attempt < Sides::kAttempts; ++attempt) {
      const double area = extent.area() * random.uniform(area_.low, area_.high) / count;
      const auto [height, width] = Sides(area, ratio_, random);
      if (!(height < extent.height && width < extent.width)) continue;
      const image::Extent size{static_cast<int>(width), static_cast<int>(height)};
      paint(target.cropped(placed_at_random(size, extent, random)), random);
      break;
    }
  }
}

void Erasing::paint(const image::View& patch, Random& random) const {
  for (int c = 0; c < patch.channels; ++c) {
    if (paint_ != Paint::kNoiseByPixel) {
      fill(patch.with_channels(c, 1), paint_ == Paint::kValues ? values_[c] : random.normal());
      continue;
    }
    dispatch(patch.dtype, [&]<typename T>(T) {
      for (int y = 0; y < patch.extent.height; ++y) {
        fill_with_noise(patch.at<T>(0, y, c), patch.extent.width, random);
      }
    });
  }
}

}  // namespace feedline::transforms
