#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "checker/ledger.h"
#include "checker/numbering.h"

// Finds the shards that a stream's samples came from.
namespace feedline::conformance {

/// A rank and, if its batches say so, a worker.
using Reader = std::pair<int, std::optional<int>>;

/// Where a sample came in an epoch.
struct Arrival {
  Id number;
  Id id;
  Reader reader;
  /// Counts that reader's rows.
  std::int32_t place;
  /// In Job::files, or -1.
  std::int32_t file;
};

/// Sorted by number, with each sample's first copy only.
std::vector<Arrival> arrivals_in(const Epoch& epoch, const Numbering& numbering);

/// Each shard's arrivals, as indices. The shards are in the order of their names or ids.
using Shards = std::vector<std::vector<std::int32_t>>;

/// By name if every sample has one, and else by the runs of ids that stay together.
Shards shards_among(const Job& job, const std::vector<Arrival>& arrivals);

}  // namespace feedline::conformance
