#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "checker/ledger.h"

namespace feedline::conformance {

/// Sums up the evidence that orders resemble each other more than fair shuffles do. It is a ratio
/// of likelihoods, so by Ville's inequality fair ones ever reach odds of x at most once in x runs.
class Resemblance {
 public:
  /// Adds `parts` orders of `length` items each, with this many pairs swapped in all.
  void add(std::int64_t parts, std::int64_t length, std::int64_t swaps);
  double log_odds() const;

 private:
  /// The alternatives are Mallows models, in which each swap makes an order this much less likely.
  static constexpr std::array kDecays{0.0, 0.1, 0.4, 0.7, 0.9, 0.98};
  std::array<double, kDecays.size()> log_ratios_{};
};

/// Finds a stream whose shards come in one order for ever, under a shuffle of samples that hides
/// it. Where batches do not name their shards, runs of consecutive ids that stay together stand in.
class ShardOrder {
 public:
  /// Compares an epoch with the one before it.
  void judge_epoch(const Job& job, std::size_t index, const Moment& now);
  /// Reports or notes an order that never changed.
  void finish(const Job& job, const Moment& end);

 private:
  bool is_settled_ = false;
  /// Whether the samples within the shards came in another order.
  bool mixes_samples_ = false;
  Resemblance resemblance_;
  // Summed over the streams and epochs: the pairs of shards that are swapped from one epoch to the
  // next, those that are out of ascending order, and the shards that follow another.
  std::int64_t swaps_ = 0;
  std::int64_t inversions_ = 0;
  std::int64_t successors_ = 0;
  std::optional<Anomaly> frozen_;
};

/// Tells shards that are never shuffled from a few that follow their names or ids by chance.
class ShardAscent {
 public:
  void add(const Job& job, const Epoch& epoch);
  /// Reports a weak shuffle, unless chance explains it.
  void finish(Anomaly weak, const Moment& end) const;

 private:
  /// Whether any worker was seen to read several shards, and whether ever out of order.
  bool has_shards_ = false;
  bool was_shuffled_ = false;
  Resemblance resemblance_;
};

}  // namespace feedline::conformance
