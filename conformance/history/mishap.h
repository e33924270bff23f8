#pragma once

#include <stdexcept>

#include "history/workload.h"

namespace feedline::conformance {

/// What a workload's source throws when it is told to.
struct SourceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// For a source that is about to make sample `id`: throws, sleeps or dies if the workload says so.
/// Returns the mishap that strikes the sample, for those that change its arrays.
Mishap suffer_mishap(const Workload& workload, Id id);

}  // namespace feedline::conformance
