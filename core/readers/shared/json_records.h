#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace feedline {

/// One element of a list in a JSON file's outermost object. The views last for one visit.
struct JsonRecord {
  /// At least this many bytes after `text` may be read, as SIMD parsers do.
  static constexpr std::size_t kPadding = 64;

  /// The list's key.
  std::string_view list;
  std::size_t index;
  /// Only its brackets and quotes are known to balance. The caller's parser must check the rest.
  std::string_view text;
};

/// Visits the records of a file of the form {"list": [record, ...], ...} in order, holding only a
/// small window of it: a parser given the whole would need twice the file's size in memory. Members
/// that are not lists are skipped, but those named in `lists` must be lists or null. Throws Error,
/// naming the file, if it has another form or is nested deeper than FEEDLINE_MAX_JSON_DEPTH allows.
void for_each_record(const std::string& path, const std::function<void(const JsonRecord&)>& visit,
                     std::initializer_list<std::string_view> lists = {});

}  // namespace feedline
