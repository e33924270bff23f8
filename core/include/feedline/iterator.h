#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "feedline/export.h"
#include "feedline/pipeline.h"
#include "feedline/tensor.h"

namespace feedline {

/// What to do with an epoch's last batch when the data does not fill it.
enum class LastBatchPolicy : std::uint8_t {
  kFill,  ///< Deliver it full, with whatever the reader gives next, as DALI does.
  kDrop,  ///< Leave it out, as DALI does.
  /// Deliver it short: each sample once over all ranks, in equal steps, with no filler and no empty
  /// batch. Where a rank's last batch would be empty, its last two share their rows.
  kPartial,
  /// Each sample once, in full batches and equal steps on all ranks, with `valid` marking the rows
  /// that are data. Each epoch rewinds the external sources.
  kMask,
};

struct IteratorOptions {
  /// Rows per epoch over all the pipelines; each epoch carries on through the data. The length of a
  /// reader's data or of its shard, rounded or padded, means the whole shard. Without it, an epoch
  /// is the readers' shard or, if there is no reader, lasts until a source ends.
  std::int64_t size = -1;
  /// The reader whose shard is the epoch. Needed only where the readers differ in length.
  std::string reader_name;
  LastBatchPolicy policy = LastBatchPolicy::kPartial;
  /// With `size`: whether the source pads its last batch rather than running into the next epoch.
  bool last_batch_padded = false;
  /// Whether the end of an epoch also starts the next.
  bool auto_reset = false;
  /// Under kPartial: false fills each short batch with its last row, and counts those in `pad`.
  bool trim = true;
  /// Whether the constructor waits for the first batch, and throws if it fails or there is none.
  bool prepare_first_batch = false;
  /// The outputs whose samples may differ in shape, and are not stacked. Text never is.
  std::set<std::size_t> ragged;
};

/// One pipeline's share of a step.
struct FEEDLINE_EXPORT StepPart {
  /// Requires a key of `ragged`.
  std::vector<Tensor> ragged_rows(std::size_t output) const;

  /// One stacked tensor per output of the graph. A ragged one has each row's index in its samples.
  std::vector<Tensor> outputs;
  /// How many rows of a full batch are not data. They are filler at the end of the tensors, or are
  /// absent if those are short.
  std::int64_t pad = 0;
  /// Under kMask or OnError::kSkip: one bool per row, false for padding and for refilled rows.
  std::optional<Tensor> valid;
  /// With a reader or an Order: for each row, its sample's index in the first reader, as int64.
  std::optional<Tensor> samples;
  /// The samples of the outputs that are not stacked.
  std::map<std::size_t, std::vector<Tensor>> ragged;
};

/// One part per pipeline. With `size` over external sources, a pipeline that has no row left is
/// omitted.
using Step = std::vector<StepPart>;

/// How an epoch's rows are split between ranks, where its last batches may be short.
struct Shares {
  struct Share {
    std::int64_t rows = 0;
    /// Not yet delivered.
    std::int64_t left = 0;
  };
  /// The rows of the smallest and of the largest share, over all ranks.
  std::int64_t shortest = 0;
  std::int64_t longest = 0;
  /// By pipeline.
  std::vector<Share> own;
};

/// Epochs of steps: an Iterator, or an adapter of one. Use it from one thread at a time.
class FEEDLINE_EXPORT Steps {
 public:
  virtual ~Steps() = default;

  /// The next step, or nothing from the end of the epoch until reset().
  virtual std::optional<Step> next() = 0;
  /// Call before a loop, so that it gives a whole epoch: the next one, if this one has been begun.
  /// A look at a single step uses nothing up, unless the last loop was such a look too. Straight
  /// after a restore, the loop gives the rest of the restored epoch.
  virtual void reset() = 0;
  /// Jumps to the start of any epoch at any time. Straight after a restore within that very epoch,
  /// it goes on from there.
  virtual void set_epoch(std::int64_t epoch) = 0;

  /// Steps in the current epoch, equal on all ranks; negative where only the source knows.
  virtual std::int64_t steps() const = 0;
  /// Rows per pipeline in a full step.
  virtual std::int64_t batch_size() const = 0;
  /// Samples per epoch in the largest pipeline's share; negative where only the source knows.
  virtual std::int64_t shard_size() const = 0;
  /// Whether an epoch's last batches may be short: under kPartial, with `trim`.
  virtual bool short_batches() const = 0;
  /// Empty unless batches may be short and each rank's number of rows is known in advance.
  virtual std::optional<Shares> shares() const = 0;

  /// One per pipeline; see Pipeline::checkpoint.
  virtual std::vector<std::string> checkpoints() = 0;
  /// Resumes from any rank's checkpoints(). Throws as Pipeline::restore does, or if options differ.
  /// With an Order, the policy may, and so may the number of pipelines that are its ranks.
  virtual void restore(const std::vector<std::string>& checkpoints) = 0;
};

/// Steps through one or more pipelines together, epoch by epoch. Shares ownership of them, and
/// must be the only one to run them.
class FEEDLINE_EXPORT Iterator final : public Steps {
 public:
  /// Builds the pipelines, and takes up the place of a checkpoint that they were restored from.
  /// Throws Error for options that contradict each other, the readers or that checkpoint, and under
  /// kPartial if some rank has fewer samples than steps.
  Iterator(std::vector<std::shared_ptr<Pipeline>> pipelines, IteratorOptions options);
  ~Iterator() override;
  Iterator(const Iterator&) = delete;
  Iterator& operator=(const Iterator&) = delete;

  /// Throws Error if an output's samples differ in shape, and whatever a pipeline throws; no other
  /// pipeline's batch is lost.
  std::optional<Step> next() override;
  void reset() override;
  void set_epoch(std::int64_t epoch) override;
  std::int64_t steps() const override;
  std::int64_t batch_size() const override;
  std::int64_t shard_size() const override;
  bool short_batches() const override;
  std::optional<Shares> shares() const override;
  std::vector<std::string> checkpoints() override;
  void restore(const std::vector<std::string>& checkpoints) override;

  /// The epoch that the next step belongs to, as far as that is known without asking a source.
  std::int64_t epoch() const;
  /// Samples per epoch, as DALI's iterator reports it: per pipeline with `reader_name`.
  std::int64_t size() const;
  /// How many of them have been delivered, with any that the last epoch read ahead.
  std::int64_t counter() const;

  /// Until the result is destroyed, checkpoints() stay as they are now. A language binding holds
  /// one while it hands a step over, since a signal handler may save in the midst of that.
  std::shared_ptr<const void> hold_checkpoints();

 private:
  class FEEDLINE_HIDDEN Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace feedline
