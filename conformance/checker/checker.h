#pragma once

#include <filesystem>
#include <iosfwd>
#include <vector>

#include "history/report.h"

namespace feedline::conformance {

/// Returns the first anomaly of each kind, in the order they appear. It reads the history once, a
/// line at a time, and uses nothing else. Throws Malformed, naming the line, if that is invalid.
std::vector<Anomaly> judge(std::istream& history);

/// Judges one job from its files, one for each rank and for each rank of an audit's trials, as far
/// as they go. Each witness names its file
/// and the line within it. Throws std::runtime_error if a file cannot be opened.
Judgement judge_files(const std::vector<std::filesystem::path>& files);

}  // namespace feedline::conformance
