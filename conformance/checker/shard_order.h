#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "checker/ledger.h"

namespace feedline::conformance {

/// Finds a stream whose shards come in one order for ever, under a shuffle of samples that hides
/// it. Where batches do not name their shards, runs of consecutive ids that stay together stand in.
class ShardOrder {
 public:
  /// Compares an epoch with the one before it.
  void judge_epoch(const Job& job, std::size_t index, const Moment& now);
  /// Reports or notes an order that never changed.
  void finish(const Job& job, const Moment& end);

 private:
  double log_odds() const;

  bool is_settled_ = false;
  /// Whether the samples within the shards came in another order.
  bool mixes_samples_ = false;
  // Summed over the streams and the pairs of epochs.
  double log_orders_ = 0;
  std::int64_t choices_ = 0;
  std::int64_t swaps_ = 0;
  std::optional<Anomaly> frozen_;
};

/// How the shards of one epoch were ordered.
struct ShardSequence {
  /// Whether each worker read nearly all of its shards in the order of their names or ids.
  bool is_ascending = false;
  /// Against a fair shuffle of the shards coming that close to it.
  double log_odds = 0;
};

/// Returns nothing unless some worker is seen to read several shards.
std::optional<ShardSequence> shard_sequence_of(const Job& job, const Epoch& epoch);

/// Notes what would be an anomaly, if chance could not explain it with so few shards.
void note_few_shards(Anomaly found, double log_odds, const Moment& end);

}  // namespace feedline::conformance
