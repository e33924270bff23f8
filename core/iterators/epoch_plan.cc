#include "iterators/epoch_plan.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "order/order.h"

namespace feedline {
namespace {

using enum LastBatchPolicy;

class UntilSourceEnds : public EpochPlan {
 public:
  explicit UntilSourceEnds(std::int64_t batch_size) : batch_size_(batch_size) {}

  std::int64_t counter(std::int64_t steps) const override { return steps * batch_size_; }
  std::int64_t steps() const override { return -1; }
  std::int64_t size() const override { return -1; }

 private:
  std::int64_t batch_size_;
};

/// An epoch is `size` rows, counted over all the pipelines.
class BySize : public EpochPlan {
 public:
  BySize(IteratorOptions options, std::int64_t batch_size, std::int64_t pipelines)
      : options_(std::move(options)), batch_size_(batch_size), pipelines_(pipelines) {}

  std::int64_t steps() const override {
    return options_.policy == kDrop ? size() / rows_per_step() : batches();
  }
  std::int64_t batches() const override { return ceil_div(size() - credit_, rows_per_step()); }
  std::int64_t nominal_steps() const override {
    return options_.policy == kFill ? ceil_div(size(), rows_per_step()) : steps();
  }
  std::int64_t size() const override { return options_.size; }
  std::int64_t shard_size() const override { return ceil_div(size(), pipelines_); }
  std::int64_t counter(std::int64_t steps) const override {
    return credit_ + steps * rows_per_step();
  }
  void restart(std::int64_t /*epoch*/) override { credit_ = 0; }

  std::int64_t surplus(std::int64_t step, std::size_t pipeline) const override {
    const std::int64_t excess = (step + 1) * rows_per_step() - size();
    if (options_.policy != kPartial || excess <= 0) return 0;
    const std::int64_t later = pipelines_ - 1 - static_cast<std::int64_t>(pipeline);
    if (options_.trim) {
      return std::clamp<std::int64_t>(excess - later * batch_size_, 0, batch_size_);
    }
    return excess / pipelines_ + (later < excess % pipelines_ ? 1 : 0);
  }

  void advance() override {
    if (options_.policy == kFill && !options_.last_batch_padded) {
      credit_ = (credit_ + batches() * rows_per_step()) % size();
    }
  }

 private:
  std::vector<std::int64_t> phase() const override { return {credit_}; }
  std::int64_t rows_per_step() const { return batch_size_ * pipelines_; }

  IteratorOptions options_;
  std::int64_t batch_size_;
  std::int64_t pipelines_;
  /// Rows of this epoch that the last one has already delivered.
  std::int64_t credit_ = 0;
};

/// An epoch is one shard per pipeline, with the same number of steps on every rank.
class ByReader : public EpochPlan {
 public:
  ByReader(LastBatchPolicy policy, std::int64_t batch_size, std::vector<ReaderMeta> readers)
      : policy_(policy),
        batch_size_(batch_size),
        readers_(std::move(readers)),
        data_(readers_.front()) {
    for (const ReaderMeta& other : readers_) {
      if (other.epoch_size != data_.epoch_size ||
          other.number_of_shards != data_.number_of_shards ||
          other.pad_last_batch != data_.pad_last_batch ||
          other.stick_to_shard != data_.stick_to_shard) {
        fail<ErrorKind::kAssertion>(
            "the pipelines' readers must agree in size, `num_shards`, `pad_last_batch` and "
            "`stick_to_shard`");
      }
    }
    if (policy_ == kFill && !data_.pad_last_batch) {
      debts_.resize(static_cast<std::size_t>(data_.number_of_shards));
      add_debts();
    }
  }

  std::int64_t steps() const override {
    return policy_ == kDrop ? shortest_shard() / batch_size_ : batches();
  }

  std::int64_t batches() const override {
    if (!debts_.empty()) return ceil_div(std::ranges::max(debts_), batch_size_);
    // A padded reader's whole pass is taken, or its padding would open the next epoch.
    if (policy_ == kDrop && !data_.pad_last_batch) return ceil_div(shortest_shard(), batch_size_);
    return batches_per_pass(data_, batch_size_);
  }

  std::int64_t surplus(std::int64_t step, std::size_t pipeline) const override {
    if (policy_ != kPartial && policy_ != kMask) return 0;
    const std::int64_t excess = (step + 1) * batch_size_ - shard_length(readers_[pipeline], epoch_);
    return std::clamp<std::int64_t>(excess, 0, batch_size_);
  }

  std::int64_t size() const override {
    if (policy_ == kDrop) return shortest_shard();
    if (data_.pad_last_batch || policy_ == kMask) return shard_size();
    return batches() * batch_size_;
  }

  std::int64_t shard_size() const override {
    return ceil_div(data_.epoch_size, data_.number_of_shards);
  }
  std::int64_t counter(std::int64_t steps) const override { return steps * batch_size_; }

  void restart(std::int64_t epoch) override {
    epoch_ = epoch;
    std::ranges::fill(debts_, 0);
    if (!debts_.empty()) add_debts();
  }

  void advance() override {
    const std::int64_t read = batches() * batch_size_;
    ++epoch_;
    if (debts_.empty()) return;
    for (std::int64_t& debt : debts_) debt -= read;
    add_debts();
    // With shards shorter than a batch, a whole epoch may have been read ahead: it is passed over.
    if (std::ranges::max(debts_) <= 0) restart(epoch_ + 1);
  }

 private:
  std::vector<std::int64_t> phase() const override {
    std::vector<std::int64_t> phase = debts_;
    phase.push_back(epoch_ % data_.number_of_shards);
    return phase;
  }

  std::int64_t shortest_shard() const { return data_.epoch_size / data_.number_of_shards; }

  void add_debts() {
    ReaderMeta rank = data_;
    for (rank.shard_id = 0; rank.shard_id < data_.number_of_shards; ++rank.shard_id) {
      debts_[static_cast<std::size_t>(rank.shard_id)] += shard_length(rank, epoch_);
    }
  }

  LastBatchPolicy policy_;
  std::int64_t batch_size_;
  std::vector<ReaderMeta> readers_;
  ReaderMeta data_;
  std::int64_t epoch_ = 0;
  /// Filling without padding: the rows that each rank has still to read to complete this epoch.
  std::vector<std::int64_t> debts_;
};

}  // namespace

void EpochPlan::advance_by(std::int64_t epochs) {
  // Brent's search for a cycle: the mark moves on at ever longer intervals.
  std::vector<std::int64_t> mark = phase();
  for (std::int64_t done = 0, marked_at = 0; done < epochs;) {
    advance();
    ++done;
    if (phase() == mark) {
      epochs = done + (epochs - done) % (done - marked_at);
    } else if (done > 2 * marked_at) {
      mark = phase();
      marked_at = done;
    }
  }
}

std::unique_ptr<EpochPlan> plan_epochs(const IteratorOptions& options, std::int64_t batch_size,
                                       std::size_t pipelines, std::vector<ReaderMeta> readers) {
  if (!readers.empty()) {
    return std::make_unique<ByReader>(options.policy, batch_size, std::move(readers));
  }
  if (options.size < 0) return std::make_unique<UntilSourceEnds>(batch_size);
  return std::make_unique<BySize>(options, batch_size, static_cast<std::int64_t>(pipelines));
}

}  // namespace feedline
