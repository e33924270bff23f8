#pragma once

#include <optional>
#include <span>

#include "checker/ledger.h"
#include "history/picture.h"

namespace feedline::conformance {

/// Draws the witness's epoch and its neighbours. If the first job is an earlier run over the same
/// data, its matching epochs come first. Returns nullopt if the loader never asked for a step.
std::optional<Picture> illustrate(std::span<const Job> jobs, const Witness& witness);

}  // namespace feedline::conformance
