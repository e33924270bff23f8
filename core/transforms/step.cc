#include "transforms/step.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"

namespace feedline::transforms {
namespace {

auto& kinds() {
  static std::map<std::string_view, std::function<Step(const Json&)>> all;
  return all;
}

}  // namespace

StepKind::StepKind(std::string_view name, std::function<Step(const Json&)> make) {
  kinds().emplace(name, std::move(make));
}

Step make_step(const Json& step) {
  const auto name = step.at("do").get<std::string>();
  const auto kind = kinds().find(name);
  if (kind == kinds().end()) fail("there is no step {:?}", name);
  return kind->second(step);
}

Step make_sequence(const Json& steps) {
  std::vector<Step> all;
  for (const Json& step : steps) all.push_back(make_step(step));
  return [all = std::move(all)](Canvas& canvas) {
    for (const Step& step : all) step(canvas);
  };
}

double number(const Json& step, const char* name, double least, double most) {
  const auto value = step.at(name).get<double>();
  if (value < least || value > most) {
    fail("`{}` must be from {} to {}, not {}", name, least, most, value);
  }
  return value;
}

int option(const Json& step, const char* name, std::initializer_list<std::string_view> options) {
  const auto given = step.at(name).get<std::string>();
  const auto* found = std::ranges::find(options, given);
  if (found == options.end()) fail("`{}` cannot be {:?}", name, given);
  return static_cast<int>(found - options.begin());
}

image::Extent size_in(const Json& step) {
  const auto [height, width] = step.at("size").get<std::pair<double, double>>();
  return checked_size(width, height);
}

Interpolation filter_in(const Json& step) {
  return static_cast<Interpolation>(
      option(step, "filter", {"nearest", "bilinear", "bicubic", "lanczos"}));
}

Range::Range(const Json& step, const char* name)
    : low(step.at(name).at(0)), high(step.at(name).at(1)) {
  if (low < 0 || low > high) fail("`{}` must be [low, high], not [{}, {}]", name, low, high);
}

// Halves round to even, as in Python.
Sides::Sides(double area, const Range& ratio, Random& random) {
  const double drawn = std::exp(random.uniform(std::log(ratio.low), std::log(ratio.high)));
  first = std::nearbyint(std::sqrt(area * drawn));
  second = std::nearbyint(std::sqrt(area / drawn));
}

image::Rect placed_at_random(image::Extent window, image::Extent image, Random& random) {
  const auto x = static_cast<int>(random.below(image.width - window.width + 1));
  const auto y = static_cast<int>(random.below(image.height - window.height + 1));
  return {x, y, window.width, window.height};
}

}  // namespace feedline::transforms
