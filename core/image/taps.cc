#include "image/taps.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace feedline::image {
namespace {

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// Calls `use` with half the filter's width, and its response at a distance from its centre.
template <typename Use>
void with_filter(Interpolation filter, const Use& use) {
  switch (filter) {
    case Interpolation::kNearest:
      return use(0.5, [](double /*x*/) { return 1.0; });
    case Interpolation::kLinear:
    case Interpolation::kTriangular:
      return use(1, [](double x) { return (1 - x + std::abs(1 - x)) / 2; });  // No branch.
    case Interpolation::kCubic:                                               // Catmull-Rom
      return use(2, [](double x) {
        if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
        return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
      });
    case Interpolation::kLanczos3:
      return use(3, [](double x) { return x < 3 ? sinc(x) * sinc(x / 3) : 0; });
    case Interpolation::kGaussian:
      return use(1, [](double x) { return x < 1 ? std::exp(-4 * x * x) : 0; });
  }
}

}  // namespace

Taps::Taps(const Axis& axis) : first(axis.kept.size) {
  const int inputs = axis.window.size;
  const Resampling resampling = axis.resampling.value_or(
      Resampling{0, static_cast<double>(inputs), inputs, Interpolation::kNearest});
  const double step = resampling.length / resampling.size;
  const bool widens = resampling.antialias && resampling.filter != Interpolation::kNearest;
  const double widening = widens ? std::max(step, 1.0) : 1;
  const double narrowing = 1 / widening;

  with_filter(resampling.filter, [&](double unit_radius, const auto& response) {
    const double radius = unit_radius * widening;
    const int reach = static_cast<int>(std::ceil(2 * radius));
    count = std::min(reach, inputs);
    weights.resize(first.size() * count);
    for (int i = 0; i < outputs(); ++i) {
      const int index = axis.kept.first + (axis.reversed ? outputs() - 1 - i : i);
      const double centre = resampling.start + (index + 0.5) * step;
      const int leftmost = static_cast<int>(std::floor(centre - (radius - 0.5)));
      first[i] = std::clamp(leftmost, 0, inputs - count);

      const auto own = std::span(weights).subspan(static_cast<std::size_t>(i) * count, count);
      double total = 0;
      for (int pixel = leftmost; pixel < leftmost + reach; ++pixel) {
        const double weight = response(std::abs(pixel + 0.5 - centre) * narrowing);
        own[std::clamp(pixel, 0, inputs - 1) - first[i]] += static_cast<float>(weight);
        total += weight;
      }
      const auto share = static_cast<float>(1 / total);
      for (float& weight : own) weight *= share;
    }
  });

  const auto [lowest, highest] = std::minmax({first.front(), first.back()});
  const int skipped = axis.mirrored ? inputs - highest - count : lowest;
  needed = {axis.window.first + skipped, highest - lowest + count};
  for (int& pixel : first) pixel -= lowest;
}

Taps::Taps(std::span<const float> kernel, int inputs)
    : needed{0, inputs},
      count(std::min<int>(kernel.size(), inputs)),
      first(inputs),
      weights(first.size() * count) {
  const int radius = static_cast<int>(kernel.size() / 2);
  const int period = std::max(2 * (inputs - 1), 1);
  for (int i = 0; i < inputs; ++i) {
    first[i] = std::clamp(i - radius, 0, inputs - count);
    for (int offset = -radius; offset <= radius; ++offset) {
      const int phase = std::abs(i + offset) % period;
      const int pixel = std::min(phase, period - phase);
      weights[static_cast<std::size_t>(i) * count + pixel - first[i]] += kernel[offset + radius];
    }
  }
}

}  // namespace feedline::image
