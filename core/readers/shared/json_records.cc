#include "readers/shared/json_records.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include "base/fail.h"
#include "base/text.h"
#include "storage/files.h"

namespace feedline {
namespace {

constexpr const char* kJsonWhitespace = " \t\r\n";

constexpr const char* kDepthVariable = "FEEDLINE_MAX_JSON_DEPTH";

std::size_t most_json_depth() {
  constexpr std::size_t kDefault = 100;
  const std::string_view text = setting(kDepthVariable);
  const std::size_t most = text.empty() ? kDefault : parse_integer<std::size_t>(text).value_or(0);
  if (most == 0) fail("{} must be a positive integer, not {:?}", kDepthVariable, text);
  return most;
}

/// Returns the end of the value that starts at `at`, or null if a NUL comes first. Calls
/// `check_depth` with the nesting depth at each bracket.
const char* end_of_value(const char* at, const auto& check_depth) {
  if (*at != '{' && *at != '[' && *at != '"') {
    at += std::strcspn(at, ",]} \t\r\n");
    return *at != '\0' ? at : nullptr;
  }
  std::size_t depth = 0;
  for (;; at += std::strcspn(at, "\"{}[]")) {
    const char mark = *at++;
    if (mark == '\0') return nullptr;
    if (mark == '"') {
      for (; *at != '"'; ++at) {
        if (*at == '\\') ++at;
        if (*at == '\0') return nullptr;
      }
      ++at;
    } else {
      depth += mark == '{' || mark == '[' ? 1 : -1;
      check_depth(depth);
    }
    if (depth == 0) return at;
  }
}

/// Splits a JSON file into punctuation and whole values, through a NUL-terminated sliding buffer.
class Scanner {
 public:
  explicit Scanner(const std::string& path) : path_(path), file_(open_file(path).descriptor) {
    refill();
    const std::string_view start(window_.data(), end_);
    if (start.substr(0, 4).find('\0') != std::string_view::npos && !start.starts_with("\x1F\x8B")) {
      fail("{} is not UTF-8 text (it may be UTF-16); save it as UTF-8", path);
    }
    if (start.starts_with("\xEF\xBB\xBF")) next_ = 3;
  }

  /// Skips white space and returns the next byte, or nullopt at the end of the file.
  std::optional<char> peek() {
    do {
      next_ += std::strspn(&window_[next_], kJsonWhitespace);
    } while (next_ == end_ && refill());
    return next_ < end_ ? std::optional(window_[next_]) : std::nullopt;
  }

  bool take(char mark) {
    if (peek() != mark) return false;
    ++next_;
    return true;
  }

  void expect(char mark, std::string_view place) {
    if (!take(mark)) reject(fmt::format("expected '{}' {}", mark, place));
  }

  /// Consumes a value at depth `outer`. The text lasts until the next call, and is empty on error.
  std::string_view value(std::size_t outer) {
    const auto check_depth = [&](std::size_t inner) {
      if (outer + inner <= most_depth_) return;
      fail("{}, byte {}: the JSON is nested deeper than the limit of {} levels; set {} to raise it",
           path_, dropped_ + next_, most_depth_, kDepthVariable);
    };
    peek();
    do {
      const char* begin = &window_[next_];
      if (const char* end = end_of_value(begin, check_depth)) {
        next_ += end - begin;
        return {begin, end};
      }
    } while (next_ + std::strlen(&window_[next_]) == end_ && refill());
    return {};
  }

  [[noreturn]] void reject(std::string_view problem) const {
    fail("{}, byte {}: {}; the file is cut short, damaged or not JSON", path_, dropped_ + next_,
         problem);
  }

 private:
  /// Discards the consumed bytes and reads more. Returns false at the end of the file.
  bool refill() {
    std::memmove(window_.data(), &window_[next_], end_ - next_);
    dropped_ += next_;
    end_ -= next_;
    next_ = 0;
    if (end_ > window_.size() / 2) window_.resize(2 * window_.size());
    const std::size_t room = window_.size() - JsonRecord::kPadding - end_;
    const ssize_t count = TEMP_FAILURE_RETRY(read(file_.get(), &window_[end_], room));
    if (count < 0) fail_system("read " + path_);
    end_ += count;
    window_[end_] = '\0';
    return count > 0;
  }

  std::string path_;
  Descriptor file_;
  std::size_t most_depth_ = most_json_depth();
  std::string window_ = std::string(std::size_t{1} << 18, '\0');
  std::size_t dropped_ = 0, next_ = 0, end_ = 0;
};

void visit_list(Scanner& scanner, const std::string& key,
                const std::function<void(const JsonRecord&)>& visit) {
  if (scanner.take(']')) return;
  std::size_t index = 0;
  do {
    const std::string_view text = scanner.value(2);
    if (text.empty()) scanner.reject(fmt::format("{:?}[{}] is incomplete", key, index));
    visit({key, index++, text});
  } while (scanner.take(','));
  scanner.expect(']', fmt::format("or ',' after {:?}[{}]", key, index - 1));
}

}  // namespace

void for_each_record(const std::string& path, const std::function<void(const JsonRecord&)>& visit,
                     std::initializer_list<std::string_view> lists) {
  Scanner scanner(path);
  if (!scanner.take('{')) fail("{} does not hold a JSON object, which starts with '{{'", path);
  if (scanner.peek() != '}') {
    do {
      const std::string_view quoted = scanner.value(1);
      if (!quoted.starts_with('"')) scanner.reject("expected a key in double quotes");
      const std::string key(quoted.substr(1, quoted.size() - 2));
      scanner.expect(':', "after a key");
      if (scanner.take('[')) {
        visit_list(scanner, key, visit);
      } else if (const std::string_view value = scanner.value(1); value.empty()) {
        scanner.reject(fmt::format("{:?} is incomplete", key));
      } else if (value != "null" && std::ranges::count(lists, key) > 0) {
        fail("{}: {:?} must be a list of records, in square brackets", path, key);
      }
    } while (scanner.take(','));
  }
  scanner.expect('}', "or ','");
  if (scanner.peek()) scanner.reject("expected the end of the file");
}

}  // namespace feedline
