#include "checker/reruns.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/restarts.h"
#include "checker/trials.h"
#include "history/json.h"
#include "history/soundness.h"

namespace feedline::conformance {
namespace {

/// Throws Malformed.
std::vector<Outline> sound_outline(const std::filesystem::path& file,
                                   const std::set<std::string>& restored) {
  std::vector<Outline> outlines = outline(file, restored);
  for (const Outline& each : outlines) {
    try {
      require_sound(each.workload);
    } catch (const Malformed& error) {
      throw Malformed(
          fmt::format("line {} of {}: {}", each.line, file.filename().string(), error.what()));
    }
  }
  return outlines;
}

}  // namespace

Reruns::Reruns(const std::vector<std::filesystem::path>& files) {
  std::map<std::string, std::vector<std::filesystem::path>> trials;
  std::set<std::string> restored;
  bool has_restart = false;
  for (const std::filesystem::path& file : files) {
    Survey found = survey(file);
    restored.merge(found.restored);
    if (found.header.trial_of.empty()) {
      files_.push_back({file});
      has_restart |= found.has_restart;
      continue;
    }
    trials[found.header.name].push_back(file);
    if (found.has_end) continue;
    limits_.leave_unjudged(fmt::format("{} is cut off.", file.filename().string()));
  }
  if (files_.empty()) {
    throw std::runtime_error("these are trials of an audit; give its unbroken run's files too");
  }
  if (!has_restart && trials.empty()) return;
  try {
    std::vector<std::vector<Outline>> outlines;
    for (const HistoryFile& file : files_) outlines.push_back(sound_outline(file.path, restored));
    runs_ = latest_runs(std::move(outlines), limits_);
    for (const auto& [name, ranks] : trials) add_trial(ranks, restored);
  } catch (const Malformed& error) {
    limits_.leave_unjudged(error.what());
  }
  if (runs_.empty()) return;
  for (HistoryFile& file : files_) file.first_line = std::numeric_limits<std::int64_t>::max();
  for (const JobRun& run : runs_) {
    for (const Outline& rank : run.ranks) {
      auto& first = std::ranges::find(files_, rank.file, &HistoryFile::path)->first_line;
      first = std::min(first, rank.line);
    }
  }
  // The file of a rank that only a superseded run had.
  std::erase_if(files_, [](const HistoryFile& file) {
    return file.first_line == std::numeric_limits<std::int64_t>::max();
  });
}

void Reruns::add_trial(const std::vector<std::filesystem::path>& files,
                       const std::set<std::string>& restored) {
  JobRun trial;
  for (const std::filesystem::path& file : files) {
    std::vector<Outline> outlines = sound_outline(file, restored);
    if (!outlines.empty()) trial.ranks.push_back(std::move(outlines[0]));
  }
  std::ranges::sort(trial.ranks, {}, [](const Outline& rank) { return rank.workload.rank; });
  if (!trial.ranks.empty() && trial.workload().ranks == std::ssize(trial.ranks)) {
    return trials_.push_back(std::move(trial));
  }
  limits_.leave_unjudged(
      fmt::format("The trial of {} lacks the history of a rank.", files[0].filename().string()));
}

void Reruns::judge(Findings& findings) const {
  findings.add(limits_);
  if (runs_.empty()) return;
  try {
    judge_restarts(runs_, findings);
    judge_trials(runs_[0], trials_, findings);
  } catch (const Malformed& error) {
    findings.leave_unjudged(error.what());
  }
}

}  // namespace feedline::conformance
