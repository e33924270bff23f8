#include "base/limits.h"
#include "engine/order/job_order.h"

namespace feedline {
namespace {

Tail tail_for(bool drop_last) { return drop_last ? Tail::kDropped : Tail::kShort; }

}  // namespace

Dealer::Dealer(const Order& order, std::int64_t samples, std::int64_t batch_size, bool drop_last,
               std::span<const std::int32_t> labels)
    : drop_last_(drop_last) {
  validate(order);
  require_within(0, order.world_size.value_or(1) - 1, order.rank.value_or(0), "rank");
  require_within(1, kLongestSequence, samples, "samples");
  require_within(1, INT32_MAX, batch_size, "batch_size");
  Labels label_of;
  if (!labels.empty()) {
    require_within(samples, samples, std::ssize(labels), "labels");
    label_of = [&](std::int64_t sample) { return labels[sample]; };
  }
  order_ = std::make_shared<JobOrder>(order, sequence_of(order, samples, label_of), batch_size,
                                      JobOrder::Sharing::kFewestRows);
}

std::int64_t Dealer::length() const { return order_->facts().length; }

std::uint64_t Dealer::fingerprint() const { return order_->facts().fingerprint; }

std::int64_t Dealer::steps_left(std::int64_t consumed) const {
  require_within(0, length(), consumed, "consumed");
  return order_->steps_left(consumed, tail_for(drop_last_));
}

bool Dealer::has_a_row_each(std::int64_t consumed) const {
  return steps_left(consumed) == 0 || order_->has_a_row_each(consumed, tail_for(drop_last_));
}

std::int64_t Dealer::consumed_after_step(std::int64_t consumed) const {
  return steps_left(consumed) == 0 ? length()
                                   : order_->consumed_after(consumed, 1, tail_for(drop_last_));
}

Dealer::Step Dealer::step(std::uint64_t seed, std::int64_t epoch, std::int64_t consumed) const {
  if (steps_left(consumed) == 0) return {};
  const auto [first, count] = order_->rows_at(consumed, tail_for(drop_last_));
  Step dealt{first, std::vector<std::int64_t>(count), order_->stride()};
  for (std::int64_t row = 0; row < count; ++row) {
    dealt.samples[row] =
        order_->sample_at({.epoch = epoch, .index = first + row * dealt.place_stride}, seed);
  }
  return dealt;
}

}  // namespace feedline
