#include "history/limits.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <istream>

#include "history/json.h"

namespace feedline::conformance {
namespace {

constexpr const char* kLineVariable = "FEEDLINE_MAX_LINE_BYTES";

/// Shows `visit` the rest of the line in pieces. Returns the bytes taken, the newline included.
std::streamoff take_line(std::istream& stream, const auto& visit) {
  std::array<char, 4096> piece;
  for (std::streamoff taken = 0;; stream.clear()) {
    stream.getline(piece.data(), piece.size());
    taken += stream.gcount();
    visit(std::string_view(piece.data(), stream.gcount() - (stream.good() ? 1 : 0)));
    if (stream.rdstate() != std::ios::failbit || stream.gcount() == 0) return taken;
  }
}

}  // namespace

Limit::Limit(const char* variable, std::size_t otherwise, const char* unit)
    : variable_(variable), most_(otherwise), unit_(unit) {
  const char* given = std::getenv(variable);
  if (given == nullptr || *given == '\0') return;
  const std::string_view text = given;
  most_ = 0;
  if (std::from_chars(text.begin(), text.end(), most_).ptr != text.end() || most_ == 0) {
    throw std::runtime_error(
        fmt::format("{} must be a positive integer, not {:?}", variable, text));
  }
}

std::string Limit::spell() const {
  return fmt::format("the limit of {} {}; set {} to raise it", most_, unit_, variable_);
}

Limit testee_line_limit() { return {kLineVariable, 64 << 20, "bytes"}; }
Limit history_line_limit() { return {kLineVariable, 1 << 30, "bytes"}; }

bool read_line(std::istream& stream, std::string& line, const Limit& length) {
  constexpr std::size_t kStoredUnmeasured = 1 << 20;
  line.clear();
  std::size_t size = 0;
  bool may_drop = true;
  const std::streamoff taken = take_line(stream, [&](std::string_view piece) {
    size += piece.size();
    if (size > length.most()) throw Malformed("it is longer than " + length.spell());
    if (size > kStoredUnmeasured && may_drop) {
      may_drop = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in) != -1;
    }
    if (size <= kStoredUnmeasured || !may_drop) line += piece;
  });
  if (line.size() < size) {
    stream.clear();
    line.reserve(size);
    std::getline(stream.seekg(-taken, std::ios::cur), line);
  }
  return taken > 0;
}

void require_shallow(std::string_view json) {
  static const Limit kDepth("FEEDLINE_MAX_JSON_DEPTH", 100, "levels");
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char mark = json[at];
    if (mark == '\\') ++at;
    if (mark == '"') quoted = !quoted;
    if (quoted) continue;
    if ((mark == ']' || mark == '}') && depth > 0) --depth;
    if ((mark == '[' || mark == '{') && ++depth > kDepth.most()) {
      throw Malformed("the JSON is nested deeper than " + kDepth.spell());
    }
  }
}

}  // namespace feedline::conformance
