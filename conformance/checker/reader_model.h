#pragma once

#include <cstdint>
#include <vector>

#include "history/workload.h"

namespace feedline::conformance {

/// A place in one of a reader's passes over the data. Unshuffled, it holds the sample whose id is
/// `position`. Padding is the same slot again.
struct Slot {
  std::int64_t pass = 0;
  std::int64_t position = 0;
};

struct ModelBatch {
  std::vector<Slot> rows;
  /// Rows that follow those, hold any sample, and are counted as filler.
  std::int64_t pad = 0;
};

struct ModelEpoch {
  /// What the loader gives as its length.
  std::int64_t length = 0;
  /// By step, then by rank.
  std::vector<std::vector<ModelBatch>> steps;
};

/// Sharded readers and last-batch policies, played out row by row. It shares nothing with the
/// engine. Under PARTIAL an epoch is exactly one pass. FILL and DROP are DALI's, except that a
/// padded reader starts every epoch on a new pass.
class ReaderModel {
 public:
  explicit ReaderModel(const Workload& workload);

  ModelEpoch next_epoch();
  /// After a loop that did not see its stop, the next epoch starts on a new pass and owes nothing.
  void abandon_epoch();

 private:
  struct Rank {
    std::int64_t pass = 0;
    std::int64_t offset = 0;
    /// Samples owed to this rank's epochs so far, less those read.
    std::int64_t debt = 0;
  };

  ModelEpoch exact_epoch() const;
  ModelEpoch epoch_by_reader();
  ModelEpoch epoch_by_size();
  std::int64_t steps_to_pay_debts();
  std::vector<std::vector<ModelBatch>> read(std::int64_t steps);
  Slot read_row(int rank);

  std::int64_t shard_of(int rank, std::int64_t pass) const;
  std::int64_t shard_begin(std::int64_t shard) const;
  std::int64_t shard_length(std::int64_t shard) const;
  /// The length of the shard that a rank owes this epoch.
  std::int64_t share(int rank) const;
  /// Batches that hold the longest shard.
  std::int64_t padded_steps() const;

  Workload workload_;
  std::vector<Rank> ranks_;
  std::int64_t epoch_ = 0;
  /// Samples that the last epoch read beyond its size.
  std::int64_t credit_ = 0;
};

}  // namespace feedline::conformance
