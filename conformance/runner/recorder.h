#pragma once

#include <functional>
#include <iosfwd>
#include <stdexcept>

#include "runner/file_sets.h"
#include "runner/testee.h"
#include "scenarios/registry.h"

namespace feedline::conformance {

/// A case asked for a feature that the testee does not declare.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Changes each loader's workload as it is opened. The history has the result.
using Adjustment = std::function<void(Workload&)>;

/// Plays a case's script against a testee, closes every loader that it left open, and writes all
/// that happened to `history`. Judges nothing. Throws Unsupported, having closed them too.
void record(const Case& subject, const Adjustment& adjust, Testee& testee, FileSets& files,
            std::ostream& history);

}  // namespace feedline::conformance
