#include "scenarios/registry.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace feedline::conformance {
namespace {

/// Written only before main() starts.
std::vector<Family::Make>& families() {
  static std::vector<Family::Make> all;
  return all;
}

Case case_at(const Scenario& scenario, const Point& point) {
  Case result{&scenario, scenario.name, scenario.workload};
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Choice& choice = scenario.axes[i].choices[point[i]];
    choice.apply(result.workload);
    result.name += fmt::format("{}{}={}", i == 0 ? '/' : ',', scenario.axes[i].name, choice.label);
  }
  return result;
}

bool matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
}

std::set<std::string> names_matching(const std::string& glob, bool full) {
  std::set<std::string> found;
  // Listing a grid is slow, so the text before the first wildcard rules out what it can.
  const std::string fixed = glob.substr(0, glob.find_first_of("*?[\\"));
  for (const Scenario& scenario : scenarios()) {
    if (!fixed.starts_with(scenario.name) && !scenario.name.starts_with(fixed)) continue;
    const bool whole = matches(glob, scenario.name);
    for (const Case& candidate : cases_of(scenario, full || !whole)) {
      if (whole || matches(glob, candidate.name)) found.insert(candidate.name);
    }
  }
  if (found.empty()) {
    throw std::invalid_argument(
        fmt::format("no scenario matches '{}': name a family such as 'layouts', or a scenario such "
                    "as 'layouts/ragged'",
                    glob));
  }
  return found;
}

}  // namespace

Family::Family(Make make) { families().push_back(make); }

const std::vector<Scenario>& scenarios() {
  static const auto kAll = [] {
    std::vector<Scenario> all;
    for (const auto family : families()) std::ranges::move(family(), std::back_inserter(all));
    std::ranges::stable_sort(all, {}, [](const Scenario& scenario) {
      return scenario.name.substr(0, scenario.name.find('/'));
    });
    return all;
  }();
  return kAll;
}

std::vector<Case> cases_of(const Scenario& scenario, bool full) {
  auto points = all_points(scenario.axes);
  std::erase_if(points, [&](const Point& point) {
    return scenario.where != nullptr && !scenario.where(case_at(scenario, point).workload);
  });
  std::vector<Case> cases;
  for (const Point& point : full ? points : pairwise(points)) {
    cases.push_back(case_at(scenario, point));
  }
  return cases;
}

std::vector<Case> select_cases(const Selection& selection) {
  std::set<std::string> wanted;
  for (const std::string& glob : selection.globs) {
    wanted.merge(names_matching(glob, selection.full));
  }
  if (selection.globs.empty()) wanted = names_matching("*", selection.full);
  std::vector<Case> cases;
  for (const Scenario& scenario : scenarios()) {
    const auto first = wanted.lower_bound(scenario.name);
    if (first == wanted.end() || !first->starts_with(scenario.name)) continue;
    std::ranges::copy_if(cases_of(scenario, true), std::back_inserter(cases),
                         [&](const Case& candidate) { return wanted.contains(candidate.name); });
  }
  return cases;
}

}  // namespace feedline::conformance
