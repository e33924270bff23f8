#pragma once

#include <stdexcept>

#include "feedline/source.h"
#include "history/workload.h"

namespace feedline::conformance {

/// What a workload's source throws when it is told to.
struct SourceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// C++ callbacks that give a workload's data: an output for each field, then one for any echo.
/// The recipe is the workload's JSON.
Source make_source(const Workload& workload);

}  // namespace feedline::conformance
