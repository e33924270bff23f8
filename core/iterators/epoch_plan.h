#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "feedline/iterator.h"

namespace feedline {

/// The arithmetic of epochs: how many steps each has and which rows are surplus. It sees no data.
class EpochPlan {
 public:
  virtual ~EpochPlan() = default;

  /// Steps to deliver in this epoch. Negative if only the sources know.
  virtual std::int64_t steps() const = 0;
  /// Batches to take from each pipeline in this epoch; those beyond steps() are thrown away.
  virtual std::int64_t batches() const { return steps(); }
  /// How many trailing rows of a pipeline's batch lie outside the epoch.
  virtual std::int64_t surplus(std::int64_t /*step*/, std::size_t /*pipeline*/) const { return 0; }
  /// Iterator::steps().
  virtual std::int64_t nominal_steps() const { return steps(); }
  /// Iterator::size().
  virtual std::int64_t size() const = 0;
  /// Iterator::counter() after this many steps of the epoch.
  virtual std::int64_t counter(std::int64_t steps) const = 0;
  /// Samples per epoch and pipeline; negative if only the sources know.
  virtual std::int64_t shard_size() const { return size(); }

  /// To the next epoch, carrying over whatever this one has read of it.
  virtual void advance() {}
  /// To the very start of an epoch.
  virtual void restart(std::int64_t /*epoch*/) {}
  /// advance() this many times, in a time that is bounded however many they are.
  void advance_by(std::int64_t epochs);

 private:
  /// All that advance() changes. Epochs that are equal in this are alike, and so are all later.
  virtual std::vector<std::int64_t> phase() const { return {}; }
};

/// `readers` has the named reader of each pipeline, or is empty if the options name none. Throws
/// Error if they disagree.
std::unique_ptr<EpochPlan> plan_epochs(const IteratorOptions& options, std::int64_t batch_size,
                                       std::size_t pipelines, std::vector<ReaderMeta> readers);

}  // namespace feedline
