#include "runner/runner.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <sstream>

#include "checker/checker.h"
#include "history/json.h"
#include "runner/recorder.h"

namespace feedline::conformance {
namespace {

/// Inconclusive, with the line to blame, if the history is malformed.
CaseResult verdict_on(std::string name, std::istream& history) {
  try {
    auto anomalies = judge(history);
    const Verdict verdict = anomalies.empty() ? Verdict::kPass : Verdict::kFail;
    return {.name = std::move(name), .verdict = verdict, .anomalies = std::move(anomalies)};
  } catch (const Malformed& error) {
    return {std::move(name), Verdict::kInconclusive, error.what()};
  }
}

bool forks(const Workload& workload) {
  return workload.workers > 0 && workload.start == Start::kFork;
}

/// Only a case whose own workload forks is given a process that still may.
Adjustment move_to_gpu(const Case& subject) {
  const GpuForks rule = forks(subject.workload) ? subject.scenario->gpu_forks : GpuForks::kNone;
  return [rule, may_fork = rule != GpuForks::kNone](Workload& workload) mutable {
    workload.on_gpu = true;
    if (!may_fork && forks(workload)) workload.start = Start::kSpawn;
    may_fork = rule == GpuForks::kAll;
  };
}

/// Runs cases one after another on its thread, keeping its testee for as long as that is sound.
class CaseRunner {
 public:
  CaseRunner(const RunOptions& options, FileSets& files)
      : options_(options), files_(files), testee_(start(false)) {}

  const Hello& hello() const { return testee_->hello(); }

  CaseResult run(const Case& subject) {
    try {
      const bool uses_cuda = subject.scenario->uses_cuda;
      if (uses_cuda && !options_.on_gpu && options_.driver_folder.empty()) {
        throw std::runtime_error("no stand-in driver was given");
      }
      if (!uses_cuda && !(options_.on_gpu && forks(subject.workload)))
        return run_on(testee_, subject);
      return run_on_unused_testee(subject);
    } catch (const Unsupported& gap) {
      return {subject.name, Verdict::kUnsupported, gap.what()};
    } catch (const std::runtime_error& error) {
      testee_.reset();
      return {subject.name, Verdict::kInconclusive, error.what()};
    }
  }

 private:
  std::unique_ptr<Testee> start(bool with_stand_in_driver) const {
    return std::make_unique<Testee>(options_, with_stand_in_driver);
  }

  /// A process cannot undo initialising CUDA, so it serves one such case. A case that is
  /// unsupported from its first call leaves the process unused, for the next.
  CaseResult run_on_unused_testee(const Case& subject) {
    std::unique_ptr<Testee> testee = std::move(unused_);
    try {
      return run_on(testee, subject);
    } catch (const Unsupported&) {
      if (!testee->was_asked()) unused_ = std::move(testee);
      throw;
    }
  }

  CaseResult run_on(std::unique_ptr<Testee>& testee, const Case& subject) {
    if (!testee) testee = start(subject.scenario->uses_cuda);
    testee->take_output();
    const int bad_replies = testee->bad_replies();
    std::stringstream history;
    record(
        subject, options_.on_gpu ? move_to_gpu(subject) : [](Workload&) {}, *testee, files_,
        history);
    if (!options_.history_folder.empty()) keep(subject.name, history.view());
    CaseResult result = verdict_on(subject.name, history);
    if (result.verdict != Verdict::kPass) result.output = testee->take_output();
    // Importing a framework takes seconds, and a loader that only gave wrong data and then closed
    // leaves its process as sound as a pass does.
    const bool only_wrong_data =
        result.verdict == Verdict::kFail && testee->bad_replies() == bad_replies &&
        std::ranges::count(subject.scenario->promises, Promise::kResources) == 0;
    const bool sound = result.verdict == Verdict::kPass || only_wrong_data;
    if (!sound || testee->was_killed()) testee.reset();
    return result;
  }

  void keep(const std::string& name, std::string_view history) const {
    const auto path = options_.history_folder / (name + ".jsonl");
    std::filesystem::create_directories(path.parent_path());
    if (!(std::ofstream(path) << history << std::flush)) {
      throw std::runtime_error("cannot write " + path.string());
    }
  }

  const RunOptions& options_;
  FileSets& files_;
  std::unique_ptr<Testee> testee_;
  std::unique_ptr<Testee> unused_;
};

struct TimedResult {
  CaseResult result;
  Seconds took{};
};

std::vector<ScenarioResult> by_scenario(const std::vector<Case>& cases,
                                        std::vector<TimedResult> results) {
  std::vector<ScenarioResult> scenarios;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Scenario& scenario = *cases[i].scenario;
    if (scenarios.empty() || scenarios.back().name != scenario.name) {
      scenarios.push_back({scenario.name, scenario.summary});
    }
    ScenarioResult& total = scenarios.back();
    total.verdict = std::max(total.verdict, results[i].result.verdict);
    total.seconds += results[i].took.count();
    total.cases.push_back(std::move(results[i].result));
  }
  return scenarios;
}

}  // namespace

Report run(const std::vector<Case>& cases, const RunOptions& options) {
  FileSets files;
  std::vector<TimedResult> results(cases.size());
  std::atomic<std::size_t> next = 0;
  std::mutex progress_mutex;
  Progress progress{0, cases.size()};
  options.on_progress(progress);

  const auto work = [&] {
    CaseRunner runner(options, files);
    Hello hello = runner.hello();
    for (std::size_t i = next++; i < cases.size(); i = next++) {
      const auto began = std::chrono::steady_clock::now();
      results[i] = {runner.run(cases[i]), std::chrono::steady_clock::now() - began};
      const std::scoped_lock lock(progress_mutex);
      ++progress.done;
      options.on_progress(progress);
    }
    return hello;
  };
  std::vector<std::future<Hello>> helpers;
  for (std::size_t i = 1; i < std::min<std::size_t>(options.jobs, cases.size()); ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  const Hello hello = work();
  for (auto& helper : helpers) helper.get();
  return {hello.name, hello.version, by_scenario(cases, std::move(results))};
}

}  // namespace feedline::conformance
