#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/history.h"

// Where the loops and saves are in the file of a user's loader, so that the few epochs around a
// restore can be read by themselves. Lines that are damaged are passed over: merge() names them.
namespace feedline::conformance {

/// One pass of a script over its loader.
struct LoopOutline {
  /// The offset and the number of its first line, and the number of the line of its last step.
  std::int64_t offset = 0;
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
  std::int64_t steps = 0;
  std::optional<std::int64_t> length;
  std::optional<std::int64_t> told;
  bool stopped = false;
};

struct SavePoint {
  std::string state;
  std::int64_t line = 0;
  std::size_t loop = 0;
  /// The steps of that loop before it.
  std::int64_t step = 0;
  bool follows_stop = false;
};

/// One rank's events from an "open" to the next.
struct Outline {
  std::filesystem::path file;
  /// The line of the "open".
  std::int64_t line = 0;
  Workload workload;
  /// What "restore" was given. Empty if there was none.
  std::string restored;
  std::vector<LoopOutline> loops;
  std::vector<SavePoint> saves;
  /// The first reply that is an error, a hang or a crash, and its line.
  std::optional<Reply> failure;
  std::int64_t failure_line = 0;
};

/// What a quick look through a file finds.
struct Survey {
  Header header;
  bool has_restart = false;
  bool has_end = false;
  /// The states that it restores.
  std::set<std::string> restored;
};

/// Finds nothing in a pipe, which can be read only once.
Survey survey(const std::filesystem::path& file);

/// Returns one for each "open". Since a job may save at every step, the only saves that are kept
/// are bare checkpoints, those whose state is in `restored`, and the last.
std::vector<Outline> outline(const std::filesystem::path& file,
                             const std::set<std::string>& restored);

/// Reads the steps of one loop, of which a user's loader has one batch each.
class StepReader {
 public:
  /// Starts at the line `line`, which is at `offset`.
  StepReader(const std::filesystem::path& file, std::int64_t offset, std::int64_t line);

  /// Throws Malformed if there is no further step, or if its line is damaged.
  Batch next();
  /// Of the step that was last read.
  std::int64_t offset() const { return offset_; }
  std::int64_t line() const { return line_; }

 private:
  std::string name_;
  std::ifstream file_;
  std::string text_;
  std::int64_t offset_;
  std::int64_t next_offset_;
  std::int64_t line_;
};

}  // namespace feedline::conformance
