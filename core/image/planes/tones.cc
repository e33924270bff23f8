#include "image/planes/tones.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "base/saturate.h"
#include "image/memory/scratch.h"
#include "image/planes/loops.h"

namespace feedline::image {
namespace {

using Curve = std::array<std::uint8_t, 256>;

Levels all_levels(const View& planes) {
  return {planes.at<std::uint8_t>(0, 0), plane_of(planes, 0).size() * planes.channels};
}

/// Replaces each level by what `function` makes of it, truncated and clamped.
template <typename Function>
void map_levels(Levels levels, const Function& function) {
  Curve curve{};
  for (int level = 0; level < 256; ++level) {
    curve[level] = static_cast<std::uint8_t>(std::clamp<double>(function(level), 0, 255));
  }
#pragma GCC unroll 8
  for (std::uint8_t& level : levels) level = curve[level];
}

using Histogram = std::array<std::int64_t, 256>;

/// Visits each level with its place in a cycle of kLevelsTogether.
void for_each_in_cycle(Levels levels, const auto& visit) {
  std::size_t i = 0;
  for (; i + kLevelsTogether <= levels.size(); i += kLevelsTogether) {
#pragma GCC unroll 12
    for (int k = 0; k < kLevelsTogether; ++k) visit(levels[i + k], k);
  }
  for (int k = 0; i < levels.size(); ++i, ++k) visit(levels[i], k);
}

/// One for each of the interleaved channels.
std::vector<Histogram> histograms_of(Levels levels, int channels) {
  // Neighbours are often equal, and with one count for them each would wait for the last.
  std::array<std::array<std::uint32_t, 256>, kLevelsTogether> parts{};
  for_each_in_cycle(levels, [&](std::uint8_t level, int k) { ++parts[k][level]; });
  std::vector<Histogram> sums(channels);
  for (int k = 0; k < kLevelsTogether; ++k) {
    std::ranges::transform(sums[k % channels], parts[k], sums[k % channels].begin(), std::plus());
  }
  return sums;
}

void spread_interleaved(Levels levels, int channels) {
  std::array<Curve, kLevelsTogether> curves{};
  for (int c = 0; Histogram & up_to : histograms_of(levels, channels)) {
    std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
    const std::int64_t darkest = *std::ranges::upper_bound(up_to, 0),
                       others = up_to.back() - darkest;
    const float gain = 255.F / static_cast<float>(std::max<std::int64_t>(others, 1));
    for (int level = 0; level < 256; ++level) {
      curves[c][level] =
          others == 0 ? level
                      : saturate<std::uint8_t>(static_cast<float>(up_to[level] - darkest) * gain);
    }
    ++c;
  }
  for (int k = channels; k < kLevelsTogether; ++k) curves[k] = curves[k - channels];
  for_each_in_cycle(levels, [&](std::uint8_t& level, int k) { level = curves[k][level]; });
}

void scale_from_level(const View& planes, std::uint8_t base, double factor) {
  std::array<std::uint8_t, 1024> flat{};
  flat.fill(base);
  const Levels levels = all_levels(planes);
  for (std::size_t done = 0; done < levels.size(); done += flat.size()) {
    loops::blend(flat.data(), factor, std::min(flat.size(), levels.size() - done), &levels[done]);
  }
}

Levels grey_of(const View& planes, Scratch& scratch) {
  const View grey = scratch.planes(planes.extent, 1);
  to_grey(planes, grey);
  return plane_of(grey, 0);
}

}  // namespace

void scale_brightness(const View& planes, double factor) { scale_from_level(planes, 0, factor); }

void scale_contrast(const View& planes, double factor) {
  Scratch scratch;
  const Levels grey = grey_of(planes, scratch);
  const auto total = std::accumulate(grey.begin(), grey.end(), std::uint64_t{0});
  scale_from_level(planes, (total + grey.size() / 2) / grey.size(), factor);
}

void scale_saturation(const View& planes, double factor) {
  Scratch scratch;
  const Levels grey = grey_of(planes, scratch);
  for (int c = 0; c < planes.channels; ++c) {
    loops::blend(grey.data(), factor, grey.size(), plane_of(planes, c).data());
  }
}

void scale_sharpness(const View& planes, double factor) {
  const auto [width, height] = planes.extent;
  if (width < 3 || height < 3) return;
  // The outermost pixels stay as they are.
  Scratch scratch;
  const View smoothed = scratch.planes({width - 2, height - 2}, 1);
  for (int c = 0; c < planes.channels; ++c) {
    for (int y = 0; y < height - 2; ++y) {
      loops::smooth(planes.at<std::uint8_t>(1, y + 1, c), width, width - 2,
                    smoothed.at<std::uint8_t>(0, y));
    }
    for (int y = 0; y < height - 2; ++y) {
      loops::blend(smoothed.at<std::uint8_t>(0, y), factor, width - 2,
                   planes.at<std::uint8_t>(1, y + 1, c));
    }
  }
}

void turn_hue(const View& planes, double turns) {
  if (planes.channels == 1) return;
  loops::turn_hue(planes.at<std::uint8_t>(0, 0), planes.extent.area(),
                  static_cast<int>(std::clamp(turns, -1.0, 1.0) * 255));
}

void posterize(const View& planes, double bits) {
  const auto mask = static_cast<std::uint8_t>(0xFF00 >> static_cast<int>(std::clamp(bits, 0., 8.)));
  for (std::uint8_t& level : all_levels(planes)) level &= mask;
}

void solarize(const View& planes, double threshold) {
  map_levels(all_levels(planes),
             [&](int level) { return level < threshold ? level : 255 - level; });
}

void lift_shadows(const View& planes, double amount) {
  map_levels(all_levels(planes), [&](int level) { return level + (level < 128 ? amount : 0); });
}

void stretch_contrast(const View& planes) {
  for (int c = 0; c < planes.channels; ++c) {
    std::uint8_t darkest = 255, brightest = 0;
    for (const std::uint8_t level : plane_of(planes, c)) {
      darkest = std::min(darkest, level);
      brightest = std::max(brightest, level);
    }
    if (darkest == brightest) continue;
    const double gain = 255.0 / (brightest - darkest);
    const double lost = darkest * gain;
    map_levels(plane_of(planes, c), [&](int level) { return level * gain - lost; });
  }
}

void equalize(const View& planes) {
  for (int c = 0; c < planes.channels; ++c) {
    const Levels levels = plane_of(planes, c);
    Histogram darker = histograms_of(levels, 1)[0];
    std::exclusive_scan(darker.begin(), darker.end(), darker.begin(), std::int64_t{0});
    // The brightest level that occurs does not count towards the size of a step.
    const std::int64_t step = *(std::ranges::lower_bound(darker, std::ssize(levels)) - 1) / 255;
    if (step > 0) map_levels(levels, [&](int level) { return (darker[level] + step / 2) / step; });
  }
}

void spread_levels(const View& planes) {
  if (planes.pixel_stride > 1) return spread_interleaved(all_levels(planes), planes.channels);
  for (int c = 0; c < planes.channels; ++c) spread_interleaved(plane_of(planes, c), 1);
}

void to_grey(const View& planes, const View& grey) {
  const Levels first = plane_of(grey, 0);
  if (planes.channels == 1) {
    std::ranges::copy(plane_of(planes, 0), first.begin());
  } else {
    loops::luma(planes.at<std::uint8_t>(0, 0), first.size(), first.data());
  }
  for (int c = 1; c < grey.channels; ++c) std::ranges::copy(first, plane_of(grey, c).begin());
}

}  // namespace feedline::image
