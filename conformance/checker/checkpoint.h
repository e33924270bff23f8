#pragma once

#include <cstdint>
#include <vector>

#include "checker/runs.h"

// Where in a job's training a save stands, through any number of earlier restores.
namespace feedline::conformance {

/// What a model has been trained on when a run starts.
struct Past {
  /// The epoch that the run's first loop belongs to.
  std::int64_t epoch = 0;
  /// The part of that epoch which earlier runs did.
  std::vector<Stretch> head;
  /// The loops that began an epoch, in order. A history that opens with a restore lacks the first.
  std::vector<Stretch> starts;
  /// Whether `head` may have work in it twice, as it was taken up at a point that is not known.
  bool is_uncertain = false;
};

/// A point in a run, from which another run goes on.
struct Checkpoint {
  /// `before` is the past of `saver`. A null `point` is unknown, and at most at that run's
  /// end. The run must have a loop. `next` is the run that restores it.
  Checkpoint(const JobRun& saver, const Past& before, const SavePoint* point, const JobRun& next);

  std::int64_t steps() const;
  /// Whether the first loop of `next` is a new epoch, and not the rest of the saved one.
  bool is_followed_by_new_epoch(const JobRun& next) const;
  Past past_of(const JobRun& next) const;

  const JobRun& run;
  const SavePoint* save;
  /// `head` ends with the loop that was saved in.
  Past past;
  /// Whether the saved epoch had no step left, and whether its loop had also stopped.
  bool is_at_end = false;
  bool follows_stop = false;
};

}  // namespace feedline::conformance
