// Every scenario against the engine's C++ interface. FULL=1 runs the whole grids.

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

TEST(NativeTestee, TakesEveryScenarioButThatOfGpuTensors) {
  for (const Scenario& scenario : scenarios()) {
    EXPECT_EQ(std::ranges::all_of(cases_of(scenario, true), needs_python, &Case::workload),
              scenario.name == "fork-and-cuda/gpu-tensor")
        << scenario.name;
  }
}

/// The parameter is an index into scenarios().
class Native : public testing::TestWithParam<std::size_t> {};

TEST_P(Native, Passes) {
  const char* full = std::getenv("FULL");
  const auto cases =
      cases_of(scenarios()[GetParam()], full != nullptr && std::string_view(full) == "1");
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

INSTANTIATE_TEST_SUITE_P(Conformance, Native, testing::Range<std::size_t>(0, scenarios().size()),
                         [](const auto& test) {
                           std::string name = scenarios()[test.param].name;
                           std::ranges::replace(name, '-', '_');
                           std::ranges::replace(name, '/', '_');
                           return name;
                         });

}  // namespace
}  // namespace feedline::conformance
