#include "image/taps.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace feedline::image {
namespace {

/// Half the filter's width, before any widening.
double radius_of(Interpolation filter) {
  if (filter == Interpolation::kNearest) return 0.5;
  if (filter == Interpolation::kCubic) return 2;
  return filter == Interpolation::kLanczos3 ? 3 : 1;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// At a distance `x` from the centre.
double response(Interpolation filter, double x) {
  switch (filter) {
    case Interpolation::kNearest:
      return 1;
    case Interpolation::kCubic:  // Catmull-Rom
      if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
      return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
    case Interpolation::kLanczos3:
      return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    case Interpolation::kGaussian:
      return x < 1 ? std::exp(-4 * x * x) : 0;
    case Interpolation::kLinear:
    case Interpolation::kTriangular:
      break;
  }
  return std::max(1 - x, 0.0);
}

}  // namespace

Taps::Taps(const Axis& axis) : first(axis.kept.size) {
  const int inputs = axis.window.size;
  const auto [start, length, size, filter, antialias] = axis.resampling.value_or(
      Resampling{0, static_cast<double>(inputs), inputs, Interpolation::kNearest});
  const double step = length / size;
  const double widening = antialias && filter != Interpolation::kNearest ? std::max(step, 1.0) : 1;
  const double radius = radius_of(filter) * widening;
  const int reach = static_cast<int>(std::ceil(2 * radius));
  count = std::min(reach, inputs);
  weights.resize(first.size() * count);

  for (int i = 0; i < outputs(); ++i) {
    const int index = axis.kept.first + (axis.reversed ? outputs() - 1 - i : i);
    const double centre = start + (index + 0.5) * step;
    const int leftmost = static_cast<int>(std::floor(centre - (radius - 0.5)));
    first[i] = std::clamp(leftmost, 0, inputs - count);

    const auto own = std::span(weights).subspan(static_cast<std::size_t>(i) * count, count);
    double total = 0;
    for (int pixel = leftmost; pixel < leftmost + reach; ++pixel) {
      const double weight = response(filter, std::abs(pixel + 0.5 - centre) / widening);
      own[std::clamp(pixel, 0, inputs - 1) - first[i]] += static_cast<float>(weight);
      total += weight;
    }
    for (float& weight : own) weight /= static_cast<float>(total);
  }

  const auto [lowest, highest] = std::minmax({first.front(), first.back()});
  needed = {axis.window.first + lowest, highest - lowest + count};
  for (int& pixel : first) pixel -= lowest;
}

}  // namespace feedline::image
