// Runs the cases under Google Benchmark, or one of them for `feedline bench gate`.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <random>
#include <string_view>

#include "suite/case.h"

namespace feedline::perf {
namespace {

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& some : {image_cases(), pipeline_cases(), checker_cases()}) {
    cases.insert(cases.end(), some.begin(), some.end());
  }
  return cases;
}

void time_case(benchmark::State& state, const Case& timed) {
  const Step step = timed.prepare();
  step();
  std::int64_t samples = 0;
  for ([[maybe_unused]] auto iteration : state) samples += step();
  state.SetItemsProcessed(samples);
}

/// The other end is pyharness/feedline/_tools/gate/subject.py, which describes the lines.
void serve_gate(const Case& served) {
  const Step step = served.prepare();
  std::cout << R"({"versions": {"build": ")" FEEDLINE_BUILD R"("}})" << std::endl;
  for (int steps = 0; std::cin >> steps;) {
    std::int64_t samples = 0;
    while (steps-- > 0) samples += step();
    std::cout << fmt::format(R"({{"samples": {}}})", samples) << std::endl;
  }
}

int run(int argc, char** argv) {
  // Or another process could have shown the decoder these files already.
  const std::string group = fmt::format("benchmarks-{}-{}", getpid(), std::random_device()());
  setenv("FEEDLINE_JPEG_INDEX_GROUP", group.c_str(), 1);

  const std::vector<Case> cases = all_cases();
  if (argc > 1 && std::string_view(argv[1]) == "--gate") {
    for (const Case& each : cases) {
      if (argc == 2) std::cout << each.name << '\n';
      if (argc > 2 && each.name == argv[2]) serve_gate(each);
    }
    return 0;
  }

  for (const Case& each : cases) {
    benchmark::RegisterBenchmark(each.name.c_str(), time_case, each)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace
}  // namespace feedline::perf

int main(int argc, char** argv) {
  try {
    return feedline::perf::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
