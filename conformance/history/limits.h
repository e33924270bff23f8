#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>

// Bounds on the JSON that the suite reads. Text beyond them is Malformed.
namespace feedline::conformance {

/// A number that an environment variable may replace.
class Limit {
 public:
  /// Throws std::runtime_error if the variable holds anything but a positive integer.
  Limit(const char* variable, std::size_t otherwise, const char* unit);

  std::size_t most() const { return most_; }
  /// Such as "the limit of 100 levels; set FEEDLINE_MAX_JSON_DEPTH to raise it".
  std::string spell() const;

 private:
  const char* variable_;
  std::size_t most_;
  const char* unit_;
};

Limit testee_line_limit();
/// The larger, since an audit lists all its samples on one line.
Limit history_line_limit();

/// Takes a line, unless the stream has ended. One that is too long is refused before it is stored,
/// if the stream can seek.
bool read_line(std::istream& stream, std::string& line, const Limit& length);

void require_shallow(std::string_view json);

}  // namespace feedline::conformance
