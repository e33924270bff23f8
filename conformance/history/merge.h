#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "history/history.h"
#include "history/report.h"

// Reads the files that a job's ranks wrote as one history.
namespace feedline::conformance {

/// Traces the lines of a merged history back to their files.
class Origins {
 public:
  /// The lines after `lines_before` come from this file, until another is added.
  void add_file(std::string name, std::int64_t lines_before);
  /// The file's name, which is empty if none was added, and the line within it.
  std::pair<std::string, std::int64_t> locate(std::int64_t line) const;
  /// Such as "line 4 of loader.rank1.jsonl".
  std::string spell(std::int64_t line) const;

 private:
  std::vector<std::pair<std::string, std::int64_t>> files_;
};

/// Receives a merged history: one header, each rank's events, and one "end". Either function may
/// throw Malformed, after which neither is called again.
struct HistorySink {
  std::function<void(const Header&)> on_header;
  std::function<void(const Event&, std::int64_t line, std::string_view text)> on_event;
};

struct HistoryFile {
  std::filesystem::path path;
  /// The events before this line are left out.
  std::int64_t first_line = 0;
};

/// Gives `sink` an epoch of each file in turn, and holds only one line at a time. A file that is
/// cut off gives its whole lines, and one without a header gives nothing. `origins` covers each
/// line before the sink sees it. The result lacks only its verdict and anomalies. Throws
/// std::runtime_error if a file cannot be opened.
Judgement merge(const std::vector<HistoryFile>& files, const HistorySink& sink, Origins& origins);

}  // namespace feedline::conformance
