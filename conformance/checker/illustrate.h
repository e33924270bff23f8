#pragma once

#include <optional>
#include <span>

#include "checker/ledger.h"
#include "history/picture.h"

namespace feedline::conformance {

/// Draws the witness's epoch and its neighbours. If the first job is an earlier run over the same
/// data, its matching epochs come first. Returns nullopt if the loader never asked for a step.
std::optional<Picture> illustrate(std::span<const Job> jobs, const Witness& witness);
/// The same for one job alone, from the epochs that it still holds.
std::optional<Picture> illustrate(const Job& job, const Witness& witness);

/// The index of the witness's epoch among those that are held, or else of its loader's last epoch.
std::optional<std::size_t> find_epoch(const Job& job, const Witness& witness);

}  // namespace feedline::conformance
