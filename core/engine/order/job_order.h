#pragma once

#include <cstdint>
#include <memory>

#include "engine/order/order.h"
#include "feedline/order.h"
#include "sampling/sequence.h"

namespace feedline {

/// Deals an epoch's sequence to the ranks, a step at a time. Progress is counted in the places that
/// all ranks together have `consumed`, which means the same for any batch size and number of ranks.
class JobOrder final : public SampleOrder {
 public:
  /// The places that one step gives to this rank.
  struct Rows {
    std::int64_t first = 0;
    /// It may be 0 under Tail::kPadded.
    std::int64_t count = 0;
  };

  /// What the last step but one gives up, if the last would leave a rank empty.
  enum class Sharing : std::uint8_t { kHalfOfEachBatch, kFewestRows };

  /// `order` must have its seed, its rank and its world size.
  JobOrder(const Order& order, std::unique_ptr<Sequence> sequence, std::int64_t batch_size,
           Sharing sharing = Sharing::kHalfOfEachBatch);

  const ReaderMeta& meta() const override { return meta_; }
  Position position_of(std::int64_t epoch, std::int64_t consumed, std::int64_t row,
                       Tail tail) const override;
  /// The key is the job's seed. Past the end of the sequence, it starts over.
  std::int64_t sample_at(const Position& position, std::uint64_t key) const override;

  const Sequence::Facts& facts() const { return sequence_->facts(); }
  OrderMeta describe() const;
  /// The seed that the job starts with. A checkpoint replaces it.
  std::int64_t seed() const { return seed_; }

  /// 0 without blocks.
  std::int64_t block_size() const { return block_size_; }
  /// From one row's place to the next one's. Under shuffled blocks the ranks take turns row by row,
  /// as the lanes do.
  std::int64_t stride() const { return block_size_ > 0 && shuffles_ ? ranks() : 1; }
  /// How many of a step's `rows`, or of those of the epoch's last steps, are this rank's.
  std::int64_t share_of(std::int64_t rows) const;

  std::int64_t steps_left(std::int64_t consumed, Tail tail) const;
  std::int64_t consumed_after(std::int64_t consumed, std::int64_t steps, Tail tail) const;
  /// Those of the next step. Requires that one is left.
  Rows rows_at(std::int64_t consumed, Tail tail) const;
  /// Whether no step that is left would give some rank an empty batch.
  bool has_a_row_each(std::int64_t consumed, Tail tail) const;
  /// Throws Error, naming MASK, if one would.
  void require_a_row_each(std::int64_t consumed, Tail tail) const;

 private:
  std::int64_t ranks() const { return meta_.number_of_shards; }
  std::int64_t full_step() const { return batch_size_ * ranks(); }

  std::unique_ptr<Sequence> sequence_;
  ReaderMeta meta_;
  std::int64_t batch_size_;
  std::int64_t block_size_;
  std::int64_t seed_;
  bool shuffles_;
  Sharing sharing_;
};

}  // namespace feedline
