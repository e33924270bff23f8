#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/column.h"
#include "feedline/pipeline.h"
#include "feedline/source.h"
#include "graph/plan.h"

namespace feedline {

/// All that a running pipeline remembers of where it is.
struct Cursor {
  /// As external sources count them.
  BatchInfo batch;
  /// Readers never stop: they are `rows` rows past the start of this pass.
  std::int64_t reader_epoch = 0;
  std::int64_t rows = 0;
};

/// What the jobs of one pipeline share. It outlives them.
struct JobContext {
  const Plan& plan;
  BufferPool& buffers;
  std::int64_t batch_size;
  const std::vector<SampleSpec>& expected;
  /// Stands for the shard where there is no reader.
  std::int64_t rank;
  /// By output: whether its samples differed in shape last time.
  std::vector<std::atomic<bool>> ragged;
};

/// The operators' work on one batch. Any number of threads call work(); each takes whole samples
/// through the current stage, and the one that finishes the last runs the stage's batch operators.
class Job {
 public:
  /// `inputs` holds the outputs of the plan's sources, in order, each with `rows` samples.
  Job(JobContext& context, const Cursor& cursor, std::size_t rows,
      const std::vector<const Batch*>& inputs);

  enum class Progress : std::uint8_t {
    kNothingLeft,  ///< Other threads have taken the stage's remaining samples.
    kNextStage,    ///< The stage is complete, and the next is ready for work().
    kFinished,
  };
  Progress work(std::size_t stage);
  /// Makes work() skip what has not been started. Thread-safe.
  void cancel() { cancelled_ = true; }

  /// Requires kFinished. Throws the error of the first sample that failed.
  const Outputs& outputs() const;

 private:
  class Row;
  struct Slot {
    Tensor tensor;
    std::unique_ptr<Deferred> deferred;
  };
  struct Counters {
    std::atomic<std::size_t> started{0};
    std::atomic<std::size_t> finished{0};
  };

  Position position_of(std::size_t row) const;
  void run_sample(const Stage& stage, std::size_t row);
  void run_batch(const Stage& stage);
  void gather();
  void record_failure(const std::exception& error, const std::string& place, std::size_t row);
  std::string describe(std::size_t row) const;
  Slot& slot(std::size_t row, std::size_t index) { return slots_[row * plan_.slots + index]; }

  JobContext& context_;
  const Plan& plan_;
  const Cursor cursor_;
  const std::size_t rows_;
  std::vector<Slot> slots_;
  /// By slot; null unless it is an output.
  std::vector<std::unique_ptr<Column>> columns_;
  std::vector<Counters> counters_;
  std::atomic<bool> cancelled_{false};

  std::mutex failure_mutex_;
  std::size_t failed_row_ = 0;
  std::exception_ptr failure_;
  Outputs outputs_;
};

}  // namespace feedline
