// The runner as a program. It prints JSON lines, and leaves their presentation to its caller.

#include <sched.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>

#include "checker/checker.h"
#include "history/json.h"
#include "runner/runner.h"

namespace feedline::conformance {
namespace {

constexpr int kCouldNotTell = 2;

int exit_status(Verdict verdict) {
  if (verdict == Verdict::kFail) return 1;
  return verdict == Verdict::kInconclusive ? kCouldNotTell : 0;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int list_scenarios() {
  for (const Scenario& scenario : scenarios()) std::cout << scenario.name << '\n';
  return 0;
}

int judge_job(const std::vector<std::filesystem::path>& files) {
  const Judgement judgement = judge_files(files);
  std::cout << encode(judgement);
  return exit_status(judgement.verdict);
}

int run_cases(const Selection& selection, RunOptions options) {
  options.on_progress = [](const Progress& progress) {
    std::cout << encode(progress) << std::flush;
  };
  const Report report = run(select_cases(selection), options);
  std::cout << encode(report);
  return exit_status(std::ranges::max(report.scenarios, {}, &ScenarioResult::verdict).verdict);
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs conformance scenarios against a data loader, and judges their histories.");
  app.require_subcommand(1);
  const auto* list = app.add_subcommand("list", "Name the scenarios");

  std::vector<std::string> files;
  auto* judge = app.add_subcommand("judge", "Judge a history: one file, or one for each rank");
  judge->add_option("history", files)->required()->check(CLI::ExistingFile);

  Selection selection;
  // Testees spend much of their time waiting for their workers, but each may start several.
  RunOptions options{.jobs = std::min(usable_cores() + 1, 8U)};
  double deadline = options.deadline.count();
  auto* run = app.add_subcommand("run", "Print progress, then a report");
  run->add_flag("--full", selection.full, "Run whole grids, not pairwise subsets");
  run->add_flag("--gpu", options.on_gpu, "Have outputs delivered on the GPU, with the real driver");
  run->add_option("--only", selection.globs, "Families, scenarios or cases, as a glob")
      ->allow_extra_args(false);
  run->add_option("--jobs", options.jobs, "Testees at work at once")->check(CLI::Range(1, 256));
  run->add_option("--deadline", deadline, "Seconds for each answer")->check(CLI::Range(0.01, 1e6));
  run->add_option("--driver", options.driver_folder, "The stand-in CUDA driver's folder");
  run->add_option("--histories", options.history_folder, "A folder to keep the histories in");
  run->add_option("testee", options.command, "The testee's command, after --")->required();

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kCouldNotTell;
  }
  if (*list) return list_scenarios();
  if (*judge) return judge_job({files.begin(), files.end()});
  options.deadline = std::chrono::duration<double>(deadline);
  return run_cases(selection, options);
}

}  // namespace
}  // namespace feedline::conformance

int main(int argc, char** argv) {
  try {
    return feedline::conformance::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return feedline::conformance::kCouldNotTell;
  }
}
