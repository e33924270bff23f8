// PARTIAL and MASK, which neither lose a sample nor repeat one.

#include <algorithm>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "engine/iterators/epoch_plan.h"
#include "engine/order/shards.h"

namespace feedline {
namespace {

/// Each pipeline's share of the epoch is known in advance: its shard, or its part of `size`.
class KnownShares : public EpochPlan {
 public:
  KnownShares(const EpochRules& rules, bool cuts)
      : EpochPlan(rules),
        by_shard_(rules.extent == EpochRules::Extent::kShard),
        cuts_(cuts),
        total_(by_shard_ ? rules.readers.front().epoch_size : rules.size),
        parts_(by_shard_ ? rules.readers.front().number_of_shards : rules.pipelines) {
    if (!cuts_) return;
    if (!by_shard_ && total_ / parts_ < KnownShares::steps()) {
      fail(
          "`size` is {}, which leaves one of the {} pipelines a step with no row; give a multiple "
          "of {}",
          total_, parts_, parts_);
    }
    require_a_row_per_step(total_ / parts_, ceil_div(total_, parts_), rules.batch_size);
  }

  std::int64_t steps() const override {
    return ceil_div(ceil_div(total_, parts_), rules().batch_size);
  }
  std::int64_t data_rows(const IteratorPlace& place, std::size_t pipeline) const override {
    return delivered(place.step + 1, pipeline) - delivered(place.step, pipeline);
  }
  bool regroups() const override { return cuts_; }

  std::int64_t shard_size() const override { return ceil_div(total_, parts_); }
  std::int64_t size() const override {
    if (rules().size < 0) return shard_size();
    return std::min(rules().size, shard_size() * rules().pipelines);
  }

  std::optional<Shares> shares(std::int64_t steps) const override {
    if (!cuts_) return std::nullopt;
    Shares shares{.shortest = total_ / parts_, .longest = shard_size()};
    for (std::size_t i = 0; i < static_cast<std::size_t>(rules().pipelines); ++i) {
      shares.own.push_back({share(i), share(i) - delivered(steps, i)});
    }
    return shares;
  }

  // Rows are counted from the first pass, so that a reader of another length carries on too.
  Cursor start(std::int64_t epoch, std::size_t pipeline) const override {
    if (!cuts_ && (by_shard_ || rules().readers.empty())) return EpochPlan::start(epoch, pipeline);
    if (!cuts_) return start_after(epoch, round_up(shard_size(), rules().batch_size));
    Cursor cursor = start_after(epoch, by_shard_ ? shard_size() : share(pipeline));
    if (by_shard_) {
      cursor.rows = rows_before(rules().readers[pipeline], epoch);
      // Cutting a batch would lose the rest of it for a source that carries on.
      const bool carries_on = rules().sources.any && !rules().sources.restarts;
      if (!carries_on) cursor.epoch_reader = rules().reader_indices[pipeline];
    } else {
      cursor.epoch_rows = share(pipeline);
    }
    return cursor;
  }

  std::optional<Cursor> cursor_after(std::int64_t steps, std::size_t pipeline) const override {
    if (!cuts_) return std::nullopt;
    const std::int64_t rows = delivered(steps, pipeline);
    Cursor cursor = start(epoch_, pipeline);
    cursor.batch.iteration = rows / rules().batch_size;
    cursor.rows_taken = rows == share(pipeline) ? 0 : rows % rules().batch_size;
    cursor.rows += rows - cursor.rows_taken;
    return cursor;
  }

  void restart(std::int64_t epoch) override { epoch_ = epoch; }
  void advance() override { ++epoch_; }
  void move_to(const IteratorPlace& place) override { epoch_ = place.epoch; }

 private:
  std::int64_t share(std::size_t pipeline) const {
    if (by_shard_) return shard_length(rules().readers[pipeline], epoch_);
    const auto part = static_cast<std::int64_t>(pipeline);
    return shard_begin(total_, parts_, part + 1) - shard_begin(total_, parts_, part);
  }

  std::int64_t delivered(std::int64_t step, std::size_t pipeline) const {
    if (!cuts_) return std::min(step * rules().batch_size, share(pipeline));
    return rows_in_first(step, steps(), share(pipeline), rules().batch_size);
  }

  bool by_shard_;
  bool cuts_;
  /// The rows of an epoch, and the number of shares that they are split into.
  std::int64_t total_;
  std::int64_t parts_;
  std::int64_t epoch_ = 0;
};

/// `size` rows of external sources, whose shares are not known. Each step takes what the pipelines
/// have, until that many are counted.
class CountedRows : public EpochPlan {
 public:
  using EpochPlan::EpochPlan;

  std::int64_t steps() const override { return ceil_div(shard_size(), rules().batch_size); }
  bool finished(const IteratorPlace& place) const override {
    return regroups() ? place.counted >= size() : EpochPlan::finished(place);
  }
  std::int64_t data_rows(const IteratorPlace& place, std::size_t pipeline) const override {
    // PARTIAL deals the last rows evenly, so that paired pipelines stay in step.
    const std::int64_t takers =
        regroups() ? rules().pipelines - static_cast<std::int64_t>(pipeline) : 1;
    const std::int64_t left = std::max<std::int64_t>(size() - place.counted, 0);
    return std::min(ceil_div(left, takers), rules().batch_size);
  }
  bool regroups() const override { return rules().policy == LastBatchPolicy::kPartial; }

  std::int64_t size() const override { return rules().size; }
  std::int64_t shard_size() const override { return ceil_div(size(), rules().pipelines); }

  Cursor start(std::int64_t epoch, std::size_t pipeline) const override {
    if (rules().readers.empty()) return EpochPlan::start(epoch, pipeline);
    return start_after(epoch, shard_size());
  }
};

}  // namespace

std::int64_t rows_in_first(std::int64_t step, std::int64_t steps, std::int64_t rows,
                           std::int64_t batch_size) {
  const bool shares_last_two = step == steps - 1 && step * batch_size == rows;
  return shares_last_two ? rows - batch_size / 2 : std::min(step * batch_size, rows);
}

void require_a_row_per_step(std::int64_t shortest, std::int64_t longest, std::int64_t batch_size) {
  if (shortest >= ceil_div(longest, batch_size)) return;
  fail(
      "all ranks must take the same {} steps, but some have only {} samples to fill them with. Use "
      "LastBatchPolicy.MASK, which adds a marked row, or a larger batch size",
      ceil_div(longest, batch_size), shortest);
}

std::unique_ptr<EpochPlan> plan_exact_epochs(const EpochRules& rules, bool cuts) {
  const bool masks = rules.policy == LastBatchPolicy::kMask;
  if (rules.extent == EpochRules::Extent::kShard) {
    return std::make_unique<KnownShares>(rules, cuts && !masks);
  }
  if (!cuts) return std::make_unique<KnownShares>(rules, false);
  if (!rules.sources.any && !rules.readers.empty()) {
    return std::make_unique<KnownShares>(rules, true);
  }
  // Padding looks like data, so it can be left out only by knowing where each share ends.
  if (rules.last_batch_padded && !masks) return std::make_unique<KnownShares>(rules, false);
  return std::make_unique<CountedRows>(rules);
}

}  // namespace feedline
