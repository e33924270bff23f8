#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/checkpoint/checkpoint.h"
#include "engine/iterators/rules.h"

namespace feedline {

/// The arithmetic of epochs: how many steps each has, and which rows they hold. It sees no data.
/// The base class plans epochs that last until a source ends.
class EpochPlan {
 public:
  explicit EpochPlan(EpochRules rules) : rules_(std::move(rules)) {}
  virtual ~EpochPlan() = default;

  const EpochRules& rules() const { return rules_; }

  /// Steps to deliver in this epoch. Negative if only the sources know.
  virtual std::int64_t steps() const { return -1; }
  /// Batches to take from each pipeline in this epoch; those beyond steps() are thrown away.
  virtual std::int64_t batches() const { return steps(); }
  /// Whether the epoch has no step after `place`, as far as is known without asking a source.
  virtual bool finished(const IteratorPlace& place) const {
    return steps() >= 0 && place.step >= steps();
  }
  /// The most rows of data that a pipeline may give next. `place.counted` includes the rows that
  /// the pipelines before it give in this step.
  virtual std::int64_t data_rows(const IteratorPlace& /*place*/, std::size_t /*pipeline*/) const {
    return rules_.batch_size;
  }
  /// The `counted` to save, given the rows that this iterator's own pipelines have given.
  virtual std::int64_t counted(const IteratorPlace& place) const { return place.counted; }
  /// Whether a batch's other rows are kept for later steps. If not, they are filler.
  virtual bool regroups() const { return false; }

  /// Iterator::steps().
  virtual std::int64_t nominal_steps() const { return steps(); }
  /// Iterator::size().
  virtual std::int64_t size() const { return -1; }
  /// Iterator::counter() after this many steps of the epoch.
  virtual std::int64_t counter(std::int64_t steps) const {
    return steps * rules_.batch_size * (rules_.size > 0 ? rules_.pipelines : 1);
  }
  /// Samples per epoch and pipeline; negative if only the sources know.
  virtual std::int64_t shard_size() const { return size(); }
  /// Iterator::shares() after this many steps of the epoch.
  virtual std::optional<Shares> shares(std::int64_t /*steps*/) const { return std::nullopt; }

  /// A pipeline's cursor at the start of an epoch. Throws Error if the epoch is out of range.
  virtual Cursor start(std::int64_t epoch, std::size_t pipeline) const;
  /// A pipeline's cursor after `steps` steps of this epoch, if that may differ between ranks.
  virtual std::optional<Cursor> cursor_after(std::int64_t /*steps*/,
                                             std::size_t /*pipeline*/) const {
    return std::nullopt;
  }

  /// Moves to the next epoch, allowing for any of its rows that this one has already read.
  virtual void advance() {}
  /// Moves to the start of an epoch, with none of its rows read in advance.
  virtual void restart(std::int64_t /*epoch*/) {}
  /// Moves to the epoch of `place`. The time that this takes is bounded however late the epoch is.
  /// Throws Error if the rest of that epoch cannot keep the rules.
  virtual void move_to(const IteratorPlace& place);

 protected:
  /// The start of an epoch whose readers carry on after `rows` rows of each earlier one.
  Cursor start_after(std::int64_t epoch, std::int64_t rows) const;

 private:
  /// The state that advance() changes. Once it repeats, the epochs repeat too.
  virtual std::vector<std::int64_t> phase() const { return {}; }

  EpochRules rules_;
};

/// Throws Error if no plan can keep the rules.
std::unique_ptr<EpochPlan> plan_epochs(const EpochRules& rules);

/// The plan of the job's order, under any policy.
std::unique_ptr<EpochPlan> plan_ordered_epochs(const EpochRules& rules);
/// The plans of kFill and kDrop, whose epochs are DALI's.
std::unique_ptr<EpochPlan> plan_full_batches(const EpochRules& rules);
/// The plans of kPartial and kMask. With `cuts` false, the pipelines give whole batches, and their
/// surplus rows are left out.
std::unique_ptr<EpochPlan> plan_exact_epochs(const EpochRules& rules, bool cuts = true);

/// How many of a share's `rows` its first `step` steps hold, out of `steps`. Every step is full but
/// the last. Where the last would be empty, the last two split their rows evenly.
std::int64_t rows_in_first(std::int64_t step, std::int64_t steps, std::int64_t rows,
                           std::int64_t batch_size);

/// Throws Error, naming MASK, unless the shortest share has a row for each step of the longest.
void require_a_row_per_step(std::int64_t shortest, std::int64_t longest, std::int64_t batch_size);

}  // namespace feedline
