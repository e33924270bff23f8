#pragma once

#include <functional>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string_view>

#include "image/planes/border.h"
#include "transforms/canvas.h"

// A step is written as a JSON object, whose member "do" names its kind. Making one throws Error or
// a JSON exception if a member is missing or out of range.
namespace feedline::transforms {

using Json = nlohmann::json;
/// Any thread may call it.
using Step = std::function<void(Canvas&)>;

/// Defined at namespace scope, to register a kind of step.
struct StepKind {
  StepKind(std::string_view name, std::function<Step(const Json&)> make);
};

Step make_step(const Json& step);
/// Runs a list's steps one after another.
Step make_sequence(const Json& steps);

// These read a step's members.

double number(const Json& step, const char* name, double least, double most);
/// The place of its text among `options`.
int option(const Json& step, const char* name, std::initializer_list<std::string_view> options);
/// The member "size", which is [height, width].
image::Extent size_in(const Json& step);
Interpolation filter_in(const Json& step);

/// [low, high], of numbers that are not negative.
struct Range {
  Range(const Json& step, const char* name);
  double low, high;
};

/// A random window of `area` pixels whose sides have a log-uniform ratio. Either may round to 0.
struct Sides {
  /// How often to draw in search of one that fits.
  static constexpr int kAttempts = 10;

  Sides(double area, const Range& ratio, Random& random);
  /// The first is the ratio times the second.
  double first, second;
};

/// A window of this size at a random place. Requires that it fits.
image::Rect placed_at_random(image::Extent window, image::Extent image, Random& random);

}  // namespace feedline::transforms
