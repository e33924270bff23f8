// FILL and DROP. A reader that does not pad runs on into its next pass, as DALI's does.

#include <algorithm>

#include "base/arithmetic.h"
#include "engine/iterators/epoch_plan.h"
#include "engine/order/shards.h"

namespace feedline {
namespace {

/// An epoch is `size` rows, counted over all the pipelines.
class FullBatchesBySize : public EpochPlan {
 public:
  using EpochPlan::EpochPlan;

  std::int64_t steps() const override { return drops() ? size() / rows_per_step() : batches(); }
  std::int64_t batches() const override { return ceil_div(size() - credit_, rows_per_step()); }
  std::int64_t nominal_steps() const override {
    return drops() ? steps() : ceil_div(size(), rows_per_step());
  }
  std::int64_t size() const override { return rules().size; }
  std::int64_t shard_size() const override { return ceil_div(size(), rules().pipelines); }
  std::int64_t counter(std::int64_t steps) const override {
    return credit_ + steps * rows_per_step();
  }

  Cursor start(std::int64_t epoch, std::size_t pipeline) const override {
    if (rules().whole_shard) return EpochPlan::start(epoch, pipeline);
    return start_after(epoch, round_up(shard_size(), rules().batch_size));
  }

  void restart(std::int64_t /*epoch*/) override { credit_ = 0; }
  void advance() override {
    if (drops() || rules().last_batch_padded) return;
    credit_ = (credit_ + batches() * rows_per_step()) % size();
  }

 private:
  std::vector<std::int64_t> phase() const override { return {credit_}; }
  bool drops() const { return rules().policy == LastBatchPolicy::kDrop; }
  std::int64_t rows_per_step() const { return rules().batch_size * rules().pipelines; }

  /// Rows of this epoch that the last one has already delivered.
  std::int64_t credit_ = 0;
};

/// An epoch is one shard per pipeline, with the same number of steps on every rank.
class FullBatchesByReader : public EpochPlan {
 public:
  explicit FullBatchesByReader(const EpochRules& rules)
      : EpochPlan(rules),
        drops_(rules.policy == LastBatchPolicy::kDrop),
        batch_size_(rules.batch_size),
        data_(rules.readers.front()) {
    if (drops_ || data_.pad_last_batch) return;
    debts_.resize(static_cast<std::size_t>(data_.number_of_shards));
    add_debts();
  }

  std::int64_t steps() const override {
    return drops_ ? shortest_shard() / batch_size_ : batches();
  }

  std::int64_t batches() const override {
    // A padded reader's whole pass is taken, or its padding would open the next epoch.
    if (data_.pad_last_batch) return batches_per_pass(data_, batch_size_);
    return ceil_div(drops_ ? shortest_shard() : std::ranges::max(debts_), batch_size_);
  }

  std::int64_t size() const override {
    if (drops_) return shortest_shard();
    return data_.pad_last_batch ? shard_size() : batches() * batch_size_;
  }

  std::int64_t shard_size() const override {
    return ceil_div(data_.epoch_size, data_.number_of_shards);
  }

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

  bool drops_;
  std::int64_t batch_size_;
  ReaderMeta data_;
  std::int64_t epoch_ = 0;
  /// For FILL without padding: the rows that each rank must still read to complete this epoch.
  std::vector<std::int64_t> debts_;
};

}  // namespace

std::unique_ptr<EpochPlan> plan_full_batches(const EpochRules& rules) {
  if (rules.extent == EpochRules::Extent::kSize) return std::make_unique<FullBatchesBySize>(rules);
  return std::make_unique<FullBatchesByReader>(rules);
}

}  // namespace feedline
