#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feedline/pipeline.h"
#include "feedline/tensor.h"

namespace feedline {

/// What to do with an epoch's last batch when the data does not fill it.
enum class LastBatchPolicy : std::uint8_t {
  kFill,     ///< Deliver it full, with whatever the reader gave.
  kDrop,     ///< Leave it out.
  kPartial,  ///< Deliver it with the surplus rows removed, or counted in `pad`.
  /// Each sample once, in full batches and equal steps on all ranks, with `valid` marking the rows
  /// that are data. Readers pad whatever their flag, and each epoch rewinds the external sources.
  kMask,
};

struct IteratorOptions {
  /// Samples per epoch over all the pipelines. With neither this nor `reader_name`, the epoch ends
  /// when a source does.
  std::int64_t size = -1;
  /// The reader whose size and shards set the epoch.
  std::string reader_name;
  LastBatchPolicy policy = LastBatchPolicy::kFill;
  /// With `size`: whether the source pads its last batch rather than running into the next epoch.
  bool last_batch_padded = false;
  /// Whether the end of an epoch also starts the next.
  bool auto_reset = false;
  /// Under kPartial: whether surplus rows are cut off, or kept and only counted.
  bool trim = true;
  /// Whether the constructor waits for the first batch, and throws if it fails or there is none.
  bool prepare_first_batch = false;
};

/// One pipeline's share of a step.
struct StepPart {
  /// One stacked tensor per output of the graph.
  std::vector<Tensor> outputs;
  /// Trailing rows that are not part of the epoch: already removed if `trim` is set.
  std::int64_t pad = 0;
  /// Under kMask or OnError::kSkip: one bool per row, false for padding and for refilled rows.
  std::optional<Tensor> valid;
};

/// In the order of the pipelines. With `size` and `trim`, pipelines left with no row are omitted.
using Step = std::vector<StepPart>;

/// Epochs of steps: an Iterator, or an adapter of one. Use it from one thread at a time.
class Steps {
 public:
  virtual ~Steps() = default;

  /// The next step, or nothing from the end of the epoch until reset().
  virtual std::optional<Step> next() = 0;
  /// Starts the next epoch if this one has been wholly delivered, and is ignored before.
  virtual void reset() = 0;
  /// What a `for` loop does first: reset(), except that under kMask a half-delivered epoch is
  /// abandoned for the next, unless it has only just been restored.
  virtual void begin_loop() = 0;
  /// Jumps to the start of any epoch at any time.
  virtual void set_epoch(std::int64_t epoch) = 0;

  /// Steps in the current epoch, equal on all ranks; 0 where only the source knows.
  virtual std::int64_t steps() const = 0;
  /// Rows per pipeline in a full step.
  virtual std::int64_t batch_size() const = 0;
  /// Samples per epoch in the largest pipeline's share; negative where only the source knows.
  virtual std::int64_t shard_size() const = 0;
  /// Whether the policy is kMask.
  virtual bool masks() const = 0;
};

/// Steps through one or more pipelines together, epoch by epoch. Shares ownership of them, and
/// must be the only one to run them.
class Iterator final : public Steps {
 public:
  /// Builds the pipelines, and takes up the place of a checkpoint that they were restored from.
  /// Throws Error for options that contradict each other, the readers or that checkpoint.
  Iterator(std::vector<std::shared_ptr<Pipeline>> pipelines, IteratorOptions options);
  ~Iterator() override;
  Iterator(const Iterator&) = delete;
  Iterator& operator=(const Iterator&) = delete;

  /// Throws Error if an output's samples differ in shape, and whatever a pipeline throws; no other
  /// pipeline's batch is lost.
  std::optional<Step> next() override;
  void reset() override;
  void begin_loop() override;
  void set_epoch(std::int64_t epoch) override;
  std::int64_t steps() const override;
  std::int64_t batch_size() const override;
  std::int64_t shard_size() const override;
  bool masks() const override;

  /// The epoch that the next step belongs to, as far as that is known without asking a source.
  std::int64_t epoch() const;
  /// Samples per epoch, as DALI's iterator reports it: per pipeline with `reader_name`.
  std::int64_t size() const;
  /// How many of them have been delivered, with any that the last epoch read ahead.
  std::int64_t counter() const;

  /// One per pipeline; see Pipeline::checkpoint.
  std::vector<std::string> checkpoints();
  /// From any rank's checkpoints(). Throws as Pipeline::restore does, and if the options differ.
  void restore(const std::vector<std::string>& checkpoints);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace feedline
