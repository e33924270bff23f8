#include "readers/shared/coco_mask.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/fail.h"

namespace feedline {
namespace {

/// COCO's tools trace an outline on a grid this many times finer than the pixels.
constexpr int kFineness = 5;

struct GridPoint {
  int x, y;
};

/// Rounds as those tools do, which differs from the nearest below zero.
int on_grid(double value) { return static_cast<int>(value + 0.5); }  // NOLINT(*-roundings)

/// Visits the grid's points from one corner to the next.
void trace_edge(GridPoint from, GridPoint to, const auto& visit) {
  const bool is_steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (is_steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  const GridPoint low = from.x <= to.x ? from : to;
  const double slope = to.x == from.x ? 0 : static_cast<double>(to.y - from.y) / (to.x - from.x);
  for (int along = from.x;; along += from.x < to.x ? 1 : -1) {
    const int across = on_grid(low.y + slope * (along - low.x));
    visit(is_steep ? GridPoint{across, along} : GridPoint{along, across});
    if (along == to.x) return;
  }
}

/// Where the outline crosses the middles of the columns, as sorted places down those.
std::vector<std::int64_t> crossings_of(const std::vector<float>& polygon, std::int64_t width,
                                       std::int64_t height) {
  const auto corner = [&](std::size_t at) {
    at %= polygon.size();
    return GridPoint{on_grid(kFineness * double{polygon[at]}),
                     on_grid(kFineness * double{polygon[at + 1]})};
  };
  std::vector<std::int64_t> places;
  std::optional<GridPoint> last;
  for (std::size_t at = 0; at < polygon.size(); at += 2) {
    trace_edge(corner(at), corner(at + 2), [&](GridPoint point) {
      const GridPoint before = std::exchange(last, point).value_or(point);
      const int left = point.x < before.x ? point.x : point.x - 1;
      if (point.x == before.x || left < 0 || left % kFineness != kFineness / 2 ||
          left / kFineness >= width)
        return;
      const double row = std::ceil((std::min(point.y, before.y) + 0.5) / kFineness - 0.5);
      places.push_back(left / kFineness * height +
                       std::clamp<std::int64_t>(std::llround(row), 0, height));
    });
  }
  std::ranges::sort(places);
  return places;
}

}  // namespace

void CocoMask::paint(std::int32_t label, std::int64_t width, std::int64_t height,
                     std::span<std::int32_t> image) const {
  const auto paint_between = [&](const std::vector<std::int64_t>& places) {
    for (std::size_t i = 0; i < places.size(); i += 2) {
      const std::int64_t end = i + 1 < places.size() ? places[i + 1] : width * height;
      for (std::int64_t place = places[i], x = place / height, y = place % height; place < end;
           ++place) {
        image[y * width + x] = std::max(image[y * width + x], label);
        if (++y < height) continue;
        y = 0;
        ++x;
      }
    }
  };
  for (const auto& polygon : polygons) paint_between(crossings_of(polygon, width, height));
  if (runs.empty()) return;
  std::vector<std::int64_t> ends(runs.begin(), runs.end());
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  if (ends.back() != width * height) {
    fail(R"(a "segmentation" has {} pixels, but its image is said to be {}x{})", ends.back(), width,
         height);
  }
  paint_between(ends);
}

// Each character has five bits of a signed number, lowest first, and says whether more follow. From
// the fourth on, a number is the change from the last run of its kind.
std::vector<std::uint32_t> parse_coco_runs(std::string_view text) {
  std::vector<std::uint32_t> runs;
  std::int64_t number = 0;
  int bits = 0;
  for (const char character : text) {
    const int code = character - '0';
    if (code < 0 || code > 63 || bits > 35) fail(R"(its "counts" are damaged)");
    number |= std::int64_t{code & 31} << bits;
    bits += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0) number -= std::int64_t{1} << bits;
    if (runs.size() > 2) number += runs[runs.size() - 2];
    if (!std::in_range<std::uint32_t>(number)) fail(R"(its "counts" are damaged)");
    runs.push_back(std::exchange(number, 0));
    bits = 0;
  }
  if (bits > 0) fail(R"(its "counts" are cut off)");
  return runs;
}

}  // namespace feedline
