#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "history/picture.h"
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
  /// The name of the file that holds `line`, if the history was read from files.
  std::string file;
};

struct Anomaly {
  /// Such as "epoch-bleed".
  std::string kind;
  /// What happened and what should have, in a form that can be checked against the history by hand.
  std::string sentence;
  Witness witness;
  std::optional<Picture> picture;
};

}  // namespace feedline::conformance
