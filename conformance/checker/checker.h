#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "checker/picture.h"
#include "history/workload.h"

namespace feedline::conformance {

/// Where in a history an anomaly shows. Lines count from 1; epochs, and steps within them, from 0.
struct Witness {
  std::int64_t line = 0;
  std::optional<int> loader;
  std::int64_t epoch = 0;
  std::int64_t step = 0;
  /// A few of the samples concerned.
  Ids ids;
};

struct Anomaly {
  /// Such as "epoch-bleed".
  std::string kind;
  /// What happened and what should have, in a form that can be checked against the history by hand.
  std::string sentence;
  Witness witness;
  std::optional<Picture> picture;
};

/// The first anomaly of each kind, in the order they show. Depends on the history alone, and reads
/// it once, a line at a time. Throws Malformed, naming the line, if it is cut off or makes no
/// sense.
std::vector<Anomaly> judge(std::istream& history);

}  // namespace feedline::conformance
