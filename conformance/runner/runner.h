#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "history/report.h"
#include "scenarios/registry.h"

namespace feedline::conformance {

struct RunOptions {
  /// Starts the testee.
  std::vector<std::string> command;
  /// Testee processes at work at once.
  unsigned jobs = 1;
  /// For each answer.
  std::chrono::duration<double> deadline{30};
  /// Whether every loader delivers on the GPU. Testees then use the machine's own driver.
  bool on_gpu = false;
  /// Holds the stand-in libcuda.so.1. Without it, the scenarios that need it are inconclusive.
  std::filesystem::path driver_folder;
  /// If given, each case's history is kept here under the case's name.
  std::filesystem::path history_folder;
  /// Called at the start and after each case, by one thread at a time.
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
};

/// Records and judges each case. Whatever the testee does in one costs that verdict only: its
/// process is replaced unless the case passed, or failed with no error, hang or leak. Throws if the
/// testee cannot be started at all.
Report run(const std::vector<Case>& cases, const RunOptions& options);

}  // namespace feedline::conformance
