#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "history/anomaly.h"

namespace feedline::conformance {

/// A scenario takes the last of these that any of its cases has.
enum class Verdict : std::uint8_t { kUnsupported, kPass, kInconclusive, kFail };
constexpr auto names(Verdict) { return std::array{"unsupported", "pass", "inconclusive", "fail"}; }

struct CaseResult {
  std::string name;
  Verdict verdict = Verdict::kInconclusive;
  /// Why it is unsupported or inconclusive.
  std::string reason;
  std::vector<Anomaly> anomalies;
  /// The end of what the testee printed, if it failed or was inconclusive.
  std::string output;
};

/// Of a job's history files.
struct Judgement {
  /// The first file's path.
  std::string name;
  Verdict verdict = Verdict::kInconclusive;
  /// A line for each file that is cut off or damaged.
  std::string reason;
  std::vector<Anomaly> anomalies;
  /// What is worth knowing, and fails no run.
  std::vector<Anomaly> notes;
  /// Why a pass would mean too little, and what to add. Any of these rules out a pass.
  std::vector<std::string> unjudged;
  /// Lesser things that were not judged, which leave the verdict as it is.
  std::vector<std::string> gaps;
  /// The first that each file opens.
  std::vector<Workload> workloads;
  /// The most that any file has, counting those with a batch.
  std::int64_t epochs = 0;
  /// Whether any epoch ran to its stop.
  bool stopped = false;
  /// Whether there was a header and no malformed line, so that the checks ran to the end.
  bool complete = false;
};

struct ScenarioResult {
  std::string name;
  std::string summary;
  Verdict verdict = Verdict::kUnsupported;
  /// Summed over its cases.
  double seconds = 0;
  std::vector<CaseResult> cases;
};

/// Of one testee.
struct Report {
  std::string testee;
  std::string version;
  std::vector<ScenarioResult> scenarios;
};

/// In cases.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
};

}  // namespace feedline::conformance
