// Every scenario, over its whole grid, against the engine's C++ interface.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "runner/runner.h"

namespace feedline::conformance {
namespace {

/// What C++ gives no way to write: a parallel function with the wrong signature, an object that
/// says it is on a GPU, and a list in place of an operator's input.
bool needs_python(const Workload& workload) {
  return workload.source == SourceKind::kNullary || workload.mishap == Mishap::kCudaArray ||
         workload.mishap == Mishap::kCudaDlpack || workload.pairing == Pairing::kInputs;
}

std::vector<const Scenario*> native_scenarios() {
  std::vector<const Scenario*> found;
  for (const Scenario& scenario : scenarios()) {
    if (!std::ranges::all_of(cases_of(scenario, true), needs_python, &Case::workload)) {
      found.push_back(&scenario);
    }
  }
  return found;
}

TEST(NativeTestee, TakesEveryScenarioButThatOfGpuTensors) {
  const auto taken = native_scenarios();
  for (const Scenario& scenario : scenarios()) {
    EXPECT_EQ(std::ranges::count(taken, &scenario) == 0,
              scenario.name == "fork-and-cuda/gpu-tensor")
        << scenario.name;
  }
}

class Native : public testing::TestWithParam<const Scenario*> {};

TEST_P(Native, Passes) {
  // Under a sanitizer the whole grids take too long for every change.
  const auto cases = cases_of(*GetParam(), std::getenv("FEEDLINE_TEST_PAIRWISE") == nullptr);
  const Report report =
      run(cases, {.command = {NATIVE_TESTEE}, .jobs = 3, .driver_folder = STAND_IN_DRIVER_FOLDER});
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const CaseResult& result = report.scenarios.at(0).cases.at(i);
    std::string why = result.name + "\n" + result.reason;
    for (const Anomaly& anomaly : result.anomalies) why += anomaly.sentence + "\n";
    ASSERT_EQ(name_of(result.verdict), needs_python(cases[i].workload) ? "unsupported" : "pass")
        << why << result.output;
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, Native, testing::ValuesIn(native_scenarios()),
                         [](const auto& test) {
                           std::string name = test.param->name;
                           std::ranges::replace(name, '-', '_');
                           std::ranges::replace(name, '/', '_');
                           return name;
                         });

}  // namespace
}  // namespace feedline::conformance
