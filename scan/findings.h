#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_set>
#include <utility>

#include "scan/scan.h"

namespace feedline::scan {

/// Compact, since every one of millions of files may have the same problem.
class Findings {
 public:
  struct Entry {
    /// A position among the samples, the other files or the annotations, or a label or category.
    std::int64_t subject = 0;
    /// For a copy, the sample that it equals. For a box, its position in the file.
    std::size_t other = 0;
    const std::string* detail = nullptr;
  };

  void add(Problem problem, std::int64_t subject, std::string detail, std::size_t other = 0) {
    of(problem).push_back({subject, other, &*details_.insert(std::move(detail)).first});
  }

  /// By subject, whatever order the threads found them in.
  void sort() {
    for (auto& entries : entries_) {
      std::ranges::sort(entries, {}, [](const Entry& e) { return std::pair(e.subject, e.other); });
    }
  }

  std::deque<Entry>& of(Problem problem) { return entries_.at(static_cast<std::size_t>(problem)); }

 private:
  std::array<std::deque<Entry>, static_cast<std::size_t>(Problem::kLeftOut) + 1> entries_;
  std::unordered_set<std::string> details_;
};

}  // namespace feedline::scan
