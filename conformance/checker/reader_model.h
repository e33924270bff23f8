#pragma once

#include <cstdint>
#include <vector>

#include "history/workload.h"

namespace feedline::conformance {

/// A position in one of a reader's passes over the data. Without shuffling, `position` is the
/// sample's id. Padding repeats a slot.
struct Slot {
  std::int64_t pass = 0;
  std::int64_t position = 0;
};

struct ModelBatch {
  std::vector<Slot> rows;
  /// The number of further rows that are marked as filler. They may hold any sample.
  std::int64_t pad = 0;
};

struct ModelEpoch {
  /// The length that the loader must report.
  std::int64_t length = 0;
  /// By step, then by rank.
  std::vector<std::vector<ModelBatch>> steps;
};

/// Simulates sharded readers and last-batch policies row by row, sharing no code with the engine.
/// Under PARTIAL an epoch is exactly one pass. FILL and DROP behave as in DALI, except that a
/// padded reader starts every epoch on a new pass.
class ReaderModel {
 public:
  explicit ReaderModel(const Workload& workload);

  ModelEpoch next_epoch();
  /// Models a loop that ended before the stop: the next epoch starts a new pass with no carry-over.
  void abandon_epoch();

 private:
  struct Rank {
    std::int64_t pass = 0;
    std::int64_t offset = 0;
    /// The samples that this rank's epochs so far should hold, minus those it has read.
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
  /// The length of a rank's shard in the current epoch.
  std::int64_t share(int rank) const;
  /// The number of batches needed to hold the longest shard.
  std::int64_t padded_steps() const;

  Workload workload_;
  std::vector<Rank> ranks_;
  std::int64_t epoch_ = 0;
  /// Samples that the last epoch read beyond its size.
  std::int64_t credit_ = 0;
};

}  // namespace feedline::conformance
