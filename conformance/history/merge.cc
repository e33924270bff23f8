#include "history/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>
#include <system_error>

#include "history/json.h"
#include "history/limits.h"

namespace feedline::conformance {
namespace {

template <typename T>
std::optional<T> decode_if_valid(std::string_view text) {
  try {
    return decode<T>(text);
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

class Merger {
 public:
  Merger(const HistorySink& sink, Origins& origins) : sink_(sink), origins_(origins) {}

  void add(const std::filesystem::path& path) {
    std::ifstream file(path);
    if (!file) throw std::system_error(errno, std::generic_category(), path.string());
    origins_.add_file(path.filename(), line_);
    try {
      if (take_header(file)) take_events(file);
    } catch (const Malformed& error) {
      refuse(error);
    }
  }

  Judgement finish() && {
    if (started_) deliver([&] { sink_.on_event(Event{}, end_line_, ""); });
    merged_.complete = started_ && refusal_.empty();
    if (!refusal_.empty()) problems_.push_back(refusal_);
    merged_.reason = fmt::to_string(fmt::join(problems_, "\n"));
    return std::move(merged_);
  }

 private:
  /// False if the file is cut off here. Only the end is whole without its newline.
  bool take_line(std::istream& file) {
    end_line_ = ++line_;
    if (read_line(file, text_, longest_)) {
      if (!file.eof()) return true;
      const auto last = decode_if_valid<Event>(text_);
      if (last && last->request.call == Call::kEnd) return true;
    }
    note(
        "the history is cut off, as when its job is killed or still running; what comes before "
        "that line was judged");
    return false;
  }

  bool take_header(std::istream& file) {
    if (!take_line(file)) return false;
    const auto header = decode_if_valid<Header>(text_);
    if (!header || header->history != kFormatVersion) {
      note(fmt::format("it is no header of a version {} history", kFormatVersion));
      return false;
    }
    if (!std::exchange(started_, true)) deliver([&] { sink_.on_header(*header); });
    return true;
  }

  /// Reads on after a malformed line, so that the report still says how much the file holds.
  void take_events(std::istream& file) {
    bool opened = false;
    bool in_epoch = false;
    std::int64_t epochs = 0;
    while (take_line(file)) {
      Event event;
      try {
        event = decode<Event>(text_);
      } catch (const Malformed& error) {
        refuse(error);
        continue;
      }
      const auto& [request, reply] = event;
      if (request.call == Call::kEnd) return require_no_more(file);
      if (request.workload && !std::exchange(opened, true)) {
        merged_.workloads.push_back(*request.workload);
      }
      if (!in_epoch && !reply.batches.empty()) merged_.epochs = std::max(merged_.epochs, ++epochs);
      in_epoch = !reply.batches.empty();
      merged_.stopped = merged_.stopped || reply.outcome == Outcome::kStop;
      deliver([&] { sink_.on_event(event, line_, text_); });
    }
  }

  void require_no_more(std::istream& file) {
    if ((file >> std::ws).eof()) return;
    ++line_;
    note("it follows the end");
  }

  void deliver(const auto& call_sink) {
    try {
      if (refusal_.empty()) call_sink();
    } catch (const Malformed& error) {
      refuse(error);
    }
  }

  std::string at_line(std::string_view what) const {
    return fmt::format("{}: {}", origins_.spell(line_), what);
  }
  void note(std::string_view what) { problems_.push_back(at_line(what)); }
  void refuse(const Malformed& error) {
    if (refusal_.empty()) refusal_ = at_line(error.what());
  }

  const HistorySink& sink_;
  Origins& origins_;
  const Limit longest_ = history_line_limit();
  Judgement merged_;
  std::vector<std::string> problems_;
  /// Why the history cannot be judged: its first malformed line.
  std::string refusal_;
  bool started_ = false;
  std::int64_t line_ = 0;
  /// Where the last file ends, or should have.
  std::int64_t end_line_ = 0;
  std::string text_;
};

}  // namespace

void Origins::add_file(std::string name, std::int64_t lines_before) {
  files_.emplace_back(std::move(name), lines_before);
}

std::pair<std::string, std::int64_t> Origins::locate(std::int64_t line) const {
  const auto file = std::find_if(files_.rbegin(), files_.rend(),
                                 [&](const auto& each) { return each.second < line; });
  if (file == files_.rend()) return {"", line};
  return {file->first, line - file->second};
}

std::string Origins::spell(std::int64_t line) const {
  const auto [file, within] = locate(line);
  return fmt::format("line {}{}{}", within, file.empty() ? "" : " of ", file);
}

Judgement merge(const std::vector<std::filesystem::path>& files, const HistorySink& sink,
                Origins& origins) {
  Merger merger(sink, origins);
  for (const auto& path : files) merger.add(path);
  return std::move(merger).finish();
}

}  // namespace feedline::conformance
