#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include "history/workload.h"

namespace feedline::conformance {

struct Choice {
  std::string label;
  std::function<void(Workload&)> apply;
};

/// One dimension of a grid. Axes apply in order, so a choice may build on earlier ones.
struct Axis {
  std::string name;
  std::vector<Choice> choices;
};

/// An axis that hands each of `values` to `set`.
template <typename T, typename Set>
requires std::is_invocable_v<Set, Workload&, T> Axis vary(const char* name, Set set,
                                                          std::initializer_list<T> values) {
  Axis axis{name};
  for (const T value : values) {
    Choice& choice = axis.choices.emplace_back();
    choice.apply = [=](Workload& workload) { set(workload, value); };
    if constexpr (Named<T>) {
      choice.label = name_of(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      choice.label = value ? "yes" : "no";
    } else {
      choice.label = std::to_string(value);
    }
  }
  return axis;
}

/// An axis over one setting.
template <typename T>
Axis vary(const char* name, T Workload::*setting,
          std::initializer_list<std::type_identity_t<T>> values) {
  return vary(
      name, [=](Workload& workload, T value) { workload.*setting = value; }, values);
}

/// The index of one choice on each axis.
using Point = std::vector<std::size_t>;

std::vector<Point> all_points(const std::vector<Axis>& axes);

/// Picks a small, sorted subset of `points` that still has every pair of choices that occurs
/// together in them. The result is deterministic.
std::vector<Point> pairwise(const std::vector<Point>& points);

}  // namespace feedline::conformance
