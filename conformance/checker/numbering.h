#pragma once

#include <string_view>

#include "checker/ledger.h"

namespace feedline::conformance {

/// Gives each of a job's samples a number. An integer id is its own. Keys that differ only in their
/// digits, such as "doc-9" and "doc-10", count as those do; other keys count in sorted order.
class Numbering {
 public:
  /// Knows only the keys that the job has so far.
  explicit Numbering(const Job& job);

  Id operator()(Id id) const { return counters_.empty() ? id : counters_[id]; }
  /// Whether the numbers are written in the ids themselves.
  bool is_given() const { return is_given_; }
  /// Whether the ids count the samples as they are stored, so that any other order is a shuffle.
  /// Hashes and UUIDs do not. Nor do files' names, since a listing may come in any order.
  bool shows_stored_order(const Job& job, const Epoch& epoch) const;

 private:
  Ids counters_;
  bool is_given_ = false;
};

/// Compares names as people do, so that "shard-9" precedes "shard-10".
bool precedes_naturally(std::string_view a, std::string_view b);

}  // namespace feedline::conformance
