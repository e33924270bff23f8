#pragma once

#include <filesystem>
#include <vector>

#include "checker/check.h"
#include "checker/runs.h"

namespace feedline::conformance {

/// Finds the restarts and the trials in a job's files. Their checks compare distant parts of the
/// files, so they read those parts by themselves, once the other checks have seen every event.
class Reruns {
 public:
  explicit Reruns(const std::vector<std::filesystem::path>& files);

  /// What the other checks are to see: no trial, and no run that a fresh start has superseded.
  const std::vector<HistoryFile>& files() const { return files_; }
  /// Adds to what they have found.
  void judge(Findings& findings) const;

 private:
  void add_trial(const std::vector<std::filesystem::path>& files,
                 const std::set<std::string>& restored);

  std::vector<HistoryFile> files_;
  /// Empty unless there is a restart or a trial.
  std::vector<JobRun> runs_;
  std::vector<JobRun> trials_;
  /// What could not be judged.
  Findings limits_;
};

}  // namespace feedline::conformance
