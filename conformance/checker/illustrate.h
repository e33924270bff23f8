#pragma once

#include <optional>
#include <span>

#include "checker/ledger.h"
#include "history/picture.h"

namespace feedline::conformance {

/// The witness's epoch and its neighbours, after the same epochs of the first job if that is
/// another over the same data. Nothing if the witness's loader never asked for a step.
std::optional<Picture> illustrate(std::span<const Job> jobs, const Witness& witness);

}  // namespace feedline::conformance
