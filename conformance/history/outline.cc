#include "history/outline.h"

#include <fmt/format.h>

#include <utility>

#include "history/json.h"
#include "history/limits.h"

namespace feedline::conformance {
namespace {

/// Decoding is most of the cost of reading a history, so lines are picked by their text first.
/// Within a JSON string the closing quote would be escaped.
bool mentions(std::string_view line, std::string_view quoted) {
  return line.find(quoted) != std::string_view::npos;
}

bool is_a_step(std::string_view line) { return mentions(line, R"("batches")"); }

/// Calls `visit(text, line, offset)` for each line that is not cut off.
void for_each_line(const std::filesystem::path& path, const auto& visit) {
  std::ifstream file(path);
  const Limit longest = history_line_limit();
  std::string text;
  try {
    for (std::int64_t line = 1, offset = 0; read_line(file, text, longest); ++line) {
      if (!file.eof() || !is_a_step(text)) visit(text, line, offset);
      offset += std::ssize(text) + 1;
    }
  } catch (const Malformed&) {
    return;  // The line is too long, and merge() stops there too.
  }
}

class Outliner {
 public:
  Outliner(const std::filesystem::path& file, const std::set<std::string>& restored)
      : file_(file), restored_(restored) {}

  void add(std::string_view text, std::int64_t line, std::int64_t offset) {
    next_ = {.offset = offset, .first_line = line, .last_line = line, .told = next_.told};
    if (is_a_step(text)) {
      if (outlines_.empty()) return;
      ++loop().steps;
      loop().last_line = line;
    } else if (!mentions(text, R"("held")") && !mentions(text, R"("gather")")) {
      if (const auto event = decode_if_valid<Event>(text)) add_event(*event, line);
    }
  }

  std::vector<Outline> take() && { return std::move(outlines_); }

 private:
  void add_event(const Event& event, std::int64_t line) {
    const auto& [request, reply] = event;
    const Call call = request.call;
    if (call == Call::kOpen && request.workload) {
      outlines_.push_back({.file = file_, .line = line, .workload = *request.workload});
    }
    if (outlines_.empty()) return;
    Outline& current = outlines_.back();
    if (call == Call::kOpen || starts_an_epoch(call)) {
      is_in_loop_ = false;
      next_.told.reset();
    }
    if (request.told) next_.told = request.told;
    if (call == Call::kRestore) current.restored = request.saved;
    if (reply.outcome >= Outcome::kError) {
      if (current.failure) return;
      current.failure = reply;
      current.failure_line = line;
    } else if (call == Call::kLength) {
      loop().length = reply.length;
    } else if (call == Call::kSave) {
      add_save(current, reply.state, line);
    } else if (reply.outcome == Outcome::kStop) {
      loop().stopped = true;
    }
  }

  void add_save(Outline& current, const std::string& state, std::int64_t line) {
    auto& saves = current.saves;
    if (!saves.empty() && !is_bare(saves.back().state) && !restored_.contains(saves.back().state)) {
      saves.pop_back();
    }
    if (current.loops.empty()) loop();
    // A save before a loop's first step stands at the end of the loop before.
    const bool is_between = current.loops.size() > 1 && current.loops.back().steps == 0;
    const std::size_t index = current.loops.size() - (is_between ? 2 : 1);
    const LoopOutline& saved = current.loops[index];
    saves.push_back({state, line, index, saved.steps, saved.stopped});
  }

  /// The loop that the present line is in, which it may be the first of.
  LoopOutline& loop() {
    auto& loops = outlines_.back().loops;
    if (!std::exchange(is_in_loop_, true)) loops.emplace_back(next_);
    if (next_.told) loops.back().told = next_.told;
    return loops.back();
  }

  const std::filesystem::path& file_;
  const std::set<std::string>& restored_;
  std::vector<Outline> outlines_;
  LoopOutline next_;
  bool is_in_loop_ = false;
};

}  // namespace

Survey survey(const std::filesystem::path& file) {
  Survey found;
  if (!is_regular_file(file)) return found;
  for_each_line(file, [&](std::string_view text, std::int64_t line, std::int64_t /*offset*/) {
    if (line == 1) found.header = decode_if_valid<Header>(text).value_or(Header{});
    if (is_a_step(text)) return;
    if (!mentions(text, R"("rest)") && !mentions(text, R"("end")")) return;
    const auto event = decode_if_valid<Event>(text);
    if (!event) return;
    found.has_restart |= event->request.restarted.value_or(false);
    found.has_end |= event->request.call == Call::kEnd;
    if (event->request.call == Call::kRestore) found.restored.insert(event->request.saved);
  });
  return found;
}

std::vector<Outline> outline(const std::filesystem::path& file,
                             const std::set<std::string>& restored) {
  Outliner outliner(file, restored);
  for_each_line(file, [&](const auto&... line) { outliner.add(line...); });
  return std::move(outliner).take();
}

StepReader::StepReader(const std::filesystem::path& file, std::int64_t offset, std::int64_t line)
    : name_(file.filename()), file_(file), offset_(offset), next_offset_(offset), line_(line - 1) {
  file_.seekg(offset);
}

Batch StepReader::next() {
  const Limit longest = history_line_limit();
  try {
    do {
      ++line_;
      if (!read_line(file_, text_, longest)) throw Malformed("it went missing while being read");
      offset_ = std::exchange(next_offset_, next_offset_ + std::ssize(text_) + 1);
    } while (!is_a_step(text_));
    auto batches = decode<Event>(text_).reply.batches;
    return batches.empty() ? Batch{} : std::move(batches[0]);
  } catch (const Malformed& error) {
    throw Malformed(fmt::format("line {} of {}: {}", line_, name_, error.what()));
  }
}

}  // namespace feedline::conformance
