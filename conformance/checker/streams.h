#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checker/ledger.h"
#include "checker/numbering.h"

namespace feedline::conformance {

/// What one worker of one rank gave in an epoch, in order. The epoch must outlive it.
struct Stream {
  /// Such as "worker 1 of rank 0", or "rank 0" if the rank is one stream.
  std::string name() const;
  std::int64_t size() const { return std::ssize(rows); }
  Id id(std::int64_t place) const { return share->ids[rows[place]]; }
  Ids ids() const;
  /// Whether the sample at `place` is numbered just after the one before it.
  bool continues_at(std::int64_t place, const Numbering& numbering) const;
  Witness at(std::int64_t place) const { return share->at_step(share->step_of(rows[place])); }

  const Share* share = nullptr;
  std::optional<int> worker;
  /// Indices into the share's `ids`.
  std::vector<std::int32_t> rows;
};

/// Leaves out empty streams. Batches that do not name their worker are taken to come from `workers`
/// by turns, as a DataLoader's do.
std::vector<Stream> streams_of(const Share& share, int workers);
/// Those of every share but the replicas.
std::vector<Stream> streams_of(const Epoch& epoch, int workers);

std::string spell_worker(int rank, std::optional<int> worker);

}  // namespace feedline::conformance
