#include "scenarios/registry.h"
#include "history/json.h"

#include <gmock/gmock.h>

#include <set>
#include <sstream>

namespace feedline::conformance {
namespace {

using testing::ElementsAre;

/// Each two choices, as they are spelt in the cases' names, that meet in a case.
std::set<std::pair<std::string, std::string>> pairs_in(const std::vector<Case>& cases) {
  std::set<std::pair<std::string, std::string>> pairs;
  for (const Case& subject : cases) {
    std::istringstream point(subject.name.substr(subject.scenario->name.size()));
    std::vector<std::string> choices;
    while (std::getline(point, choices.emplace_back(), ',')) {
      for (const std::string& earlier : choices) pairs.emplace(earlier, choices.back());
    }
  }
  return pairs;
}

TEST(Registry, CasesHaveNamesOfTheirOwn) {
  std::set<std::string> names;
  for (const Case& subject : select_cases({.full = true})) {
    EXPECT_TRUE(names.insert(subject.name).second) << subject.name;
  }
}

TEST(Registry, TheDefaultSubsetKeepsEveryPairOfChoices) {
  for (const Scenario& scenario : scenarios()) {
    EXPECT_EQ(pairs_in(cases_of(scenario, false)), pairs_in(cases_of(scenario, true)))
        << scenario.name;
  }
  EXPECT_LT(select_cases({}).size() * 5, select_cases({.full = true}).size());
}

TEST(Registry, AGlobReachesCasesOutsideTheDefaultSubset) {
  const auto whole = select_cases({{"layouts/carried"}, true});
  EXPECT_LT(select_cases({{"layouts/carried"}}).size(), whole.size());
  for (const Case& subject : whole) {
    EXPECT_THAT(select_cases({{subject.name}}),
                ElementsAre(testing::Field(&Case::name, subject.name)));
  }
}

TEST(Registry, AGlobThatMatchesNothingIsRefused) {
  EXPECT_THROW(select_cases({{"layouts", "layout"}}), std::invalid_argument);
}

// So a testee that supports the default cases, as the Python interface is tested to, supports all.
TEST(Registry, TheWholeGridsNeedNoFeatureBeyondTheDefaultOnes) {
  for (const Scenario& scenario : scenarios()) {
    const auto needs = [&](bool full) {
      std::set<std::string> all;
      for (const Case& each : cases_of(scenario, full)) {
        for (const std::string& feature : features_of(each.workload)) all.insert(feature);
      }
      return all;
    };
    EXPECT_EQ(needs(true), needs(false)) << scenario.name;
  }
}

}  // namespace
}  // namespace feedline::conformance
