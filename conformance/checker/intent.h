#pragma once

#include <algorithm>

#include "history/workload.h"

// What follows from a loader's declared intent, for the checks that must agree on it.
namespace feedline::conformance {

inline bool has_fixed_length(const Intent& intent) {
  return intent.epoch_steps > 0 || intent.epoch_samples > 0;
}

/// Whether a sample may come any number of times in an epoch, or not at all.
inline bool draws_freely(const Intent& intent) {
  return intent.replacement || intent.mixture || !intent.weights.empty();
}

/// Whether an epoch owes each sample exactly once.
inline bool owes_each_sample(const Intent& intent) {
  return !draws_freely(intent) && !has_fixed_length(intent) && intent.repeats == 1;
}

/// The lowest rank of the model-parallel group that `rank` is in.
inline int leader_of(int rank, const Intent& intent) {
  return rank - rank / intent.replica_stride % intent.replicas * intent.replica_stride;
}

/// Whether an audit made the history, since no other run of a user's loader holds its batches. Of a
/// real job, what most scripts do and get away with is only noted.
inline bool is_audited(const Workload& workload) { return workload.hold; }

}  // namespace feedline::conformance
