#include "feedline/order.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/limits.h"
#include "sampling/sequence.h"

namespace feedline {

Weights::Weights(std::vector<double> values) {
  const auto is_usable = [](double weight) { return weight >= 0 && std::isfinite(weight); };
  if (const auto bad = std::ranges::find_if_not(values, is_usable); bad != values.end()) {
    fail<ErrorKind::kValue>("`weights` must be finite and not negative, but weight {} is {}",
                            bad - values.begin(), *bad);
  }
  if (std::ranges::none_of(values, [](double weight) { return weight > 0; })) {
    fail<ErrorKind::kValue>("at least one of the `weights` must be above 0");
  }
  values_ = std::make_shared<const std::vector<double>>(std::move(values));
}

Weights Weights::balanced() {
  Weights weights;
  weights.is_balanced_ = true;
  return weights;
}

std::span<const double> Weights::values() const {
  return values_ ? std::span(*values_) : std::span<const double>();
}

bool Weights::operator==(const Weights& other) const {
  return is_balanced_ == other.is_balanced_ &&
         (values_ == other.values_ || std::ranges::equal(values(), other.values()));
}

void validate(const Order& order) {
  require_within(0, INT64_MAX, order.seed.value_or(0), "seed");
  require_within(1, kLongestSequence, order.epoch_size.value_or(1), "epoch_size");
  require_within(1, INT32_MAX, order.world_size.value_or(1), "world_size");
  require_within(0, order.world_size.value_or(INT32_MAX) - 1, order.rank.value_or(0), "rank");
  if (!order.blocks) return;
  require_within(1, 1 << 20, order.blocks->size, "block");
  require_within(1, 1 << 16, order.blocks->lanes, "lanes");
  require_within(1, 1 << 10, order.blocks->window, "window");
}

}  // namespace feedline
