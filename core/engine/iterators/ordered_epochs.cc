// Epochs of the job's order, under any policy.

#include <array>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "engine/iterators/epoch_plan.h"

namespace feedline {
namespace {

/// In the order of LastBatchPolicy.
constexpr std::array kTails = {Tail::kFull, Tail::kDropped, Tail::kShort, Tail::kPadded};

/// It plans the steps that are left from the last restore, since those before it may have had
/// another size.
class OrderedEpochs final : public EpochPlan {
 public:
  explicit OrderedEpochs(const EpochRules& rules)
      : EpochPlan(rules), tail_(kTails.at(static_cast<std::size_t>(rules.policy))) {
    order().require_a_row_each(0, tail_);
  }

  std::int64_t steps() const override {
    return from_.step + order().steps_left(from_.counted, tail_);
  }
  std::int64_t data_rows(const IteratorPlace& place, std::size_t pipeline) const override {
    return order(pipeline).rows_at(consumed(place.step), tail_).count;
  }
  std::int64_t counted(const IteratorPlace& place) const override { return consumed(place.step); }

  std::int64_t size() const override {
    return rules().exact() ? shard_size() : steps() * rules().batch_size;
  }
  std::int64_t shard_size() const override { return rows_before() + ceil_div(left(), ranks()); }

  std::optional<Shares> shares(std::int64_t step) const override {
    Shares shares{.shortest = rows_before() + left() / ranks(), .longest = shard_size()};
    for (std::size_t i = 0; i < rules().orders.size(); ++i) {
      shares.own.push_back({rows_before() + order(i).share_of(left()),
                            order(i).share_of(order().meta().epoch_size - consumed(step))});
    }
    return shares;
  }

  Cursor start(std::int64_t epoch, std::size_t /*pipeline*/) const override {
    return start_of(epoch, tail_);
  }
  std::optional<Cursor> cursor_after(std::int64_t steps, std::size_t /*pipeline*/) const override {
    Cursor cursor = start_of(from_.epoch, tail_);
    cursor.batch.iteration = steps;
    cursor.rows = consumed(steps);
    return cursor;
  }

  void advance() override { restart(from_.epoch + 1); }
  void restart(std::int64_t epoch) override { from_ = {.epoch = epoch}; }
  void move_to(const IteratorPlace& place) override {
    if (place.counted > order().meta().epoch_size)
      fail("cannot restore the checkpoint: it is damaged");
    order().require_a_row_each(place.counted, tail_);
    from_ = place;
  }

 private:
  const JobOrder& order(std::size_t pipeline = 0) const { return *rules().orders[pipeline]; }
  std::int64_t ranks() const { return order().meta().number_of_shards; }
  std::int64_t left() const { return order().meta().epoch_size - from_.counted; }
  std::int64_t rows_before() const { return from_.step * rules().batch_size; }

  std::int64_t consumed(std::int64_t steps) const {
    return order().consumed_after(from_.counted, steps - from_.step, tail_);
  }

  Tail tail_;
  IteratorPlace from_;
};

}  // namespace

std::unique_ptr<EpochPlan> plan_ordered_epochs(const EpochRules& rules) {
  return std::make_unique<OrderedEpochs>(rules);
}

}  // namespace feedline
