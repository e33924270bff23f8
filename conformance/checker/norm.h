#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "checker/runs.h"

namespace feedline::conformance {

/// What some steps hold.
struct Contents {
  explicit Contents(std::span<const Taken> steps);

  std::int64_t repeats() const { return rows - std::ssize(samples); }

  std::int64_t rows = 0;
  /// Once each, and sorted.
  Ids samples;
  /// The most samples that a step has.
  std::int64_t batch = 0;
  bool batches_are_full = true;
  bool is_packed = false;
};

/// What an epoch holds where no restore disturbs it. An epoch after a restore is held to this and
/// not to the ideal, so that a loader's padding, dropped tail or other faults are not laid to it.
class Norm {
 public:
  /// `wholes` are finished loops from before the restore, the most telling first. Without any, the
  /// norm comes from the size of the data or from `later`, a finished loop after the restore.
  Norm(const JobRun& saved, std::span<const Stretch> wholes, const Stretch* later);

  /// Whether it comes from epochs before the restore.
  bool is_measured() const { return most_repeats_.has_value(); }
  /// The rows of an epoch, if they are known.
  std::optional<std::int64_t> rows() const { return most_rows_; }

  // `run` gave the last of the epoch's steps. Each returns 0 unless the difference is a fault.
  /// The repeats that are too many. `in_last_steps` of them may be filler.
  std::int64_t excess_repeats(const Contents& epoch, const JobRun& run,
                              std::int64_t in_last_steps) const;
  std::int64_t excess_rows(const Contents& epoch, const JobRun& run) const;
  /// For an epoch that is over.
  std::int64_t shortfall(const Contents& epoch, const JobRun& run) const;

  /// Such as ", without [3, 5]". Empty if no sample is known to be missing.
  std::string name_missing(const Contents& epoch, Witness& witness) const;

 private:
  bool is_like(const JobRun& run) const { return run.ranks.size() == saved_.ranks.size(); }

  const JobRun& saved_;
  std::optional<std::int64_t> least_rows_, most_rows_, most_repeats_;
  /// Whether every epoch has the same number of rows, whatever its order.
  bool is_steady_ = false;
  /// The first whole loop.
  TakenSteps example_;
};

}  // namespace feedline::conformance
