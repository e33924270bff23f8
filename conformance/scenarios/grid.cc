#include "scenarios/grid.h"

#include <algorithm>
#include <array>
#include <map>

namespace feedline::conformance {

std::vector<Point> all_points(const std::vector<Axis>& axes) {
  std::vector<Point> points(1);
  for (const Axis& axis : axes) {
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (std::size_t choice = 0; choice < axis.choices.size(); ++choice) {
        longer.emplace_back(point).push_back(choice);
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<Point> pairwise(const std::vector<Point>& points) {
  if (points.size() <= 1) return points;
  // A choice also pairs with itself, which covers a grid of one axis.
  std::map<std::array<std::size_t, 4>, bool> covered;
  std::vector<std::vector<bool*>> pairs_of;
  for (const Point& point : points) {
    auto& pairs = pairs_of.emplace_back();
    for (std::size_t a = 0; a < point.size(); ++a) {
      for (std::size_t b = a; b < point.size(); ++b) {
        pairs.push_back(&covered[{a, point[a], b, point[b]}]);
      }
    }
  }

  const auto gain = [](const std::vector<bool*>& pairs) {
    return std::ranges::count_if(pairs, [](const bool* done) { return !*done; });
  };
  std::vector<Point> chosen;
  while (true) {
    const auto best = std::ranges::max_element(pairs_of, {}, gain);
    if (gain(*best) == 0) break;
    for (bool* done : *best) *done = true;
    chosen.push_back(points[best - pairs_of.begin()]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace feedline::conformance
