#include "transforms/amount.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace feedline::transforms {

Amount::Amount(const Json& amount)
    : law_(static_cast<Law>(option(amount, "law", {"among", "uniform", "normal"}))),
      numbers_(amount.at("of").get<std::vector<double>>()),
      lowest_level_(amount.value("lowest", -kLargest)),
      highest_level_(amount.value("highest", kLargest)),
      scale_(amount.value("scale", 1.0)),
      offset_(amount.value("offset", 0.0)),
      least_(amount.value("least", -kLargest)),
      is_truncated_(amount.value("truncated", false)),
      has_either_sign_(amount.value("signed", false)) {
  if (law_ == Law::kAmong ? numbers_.empty() : numbers_.size() != 2) {
    fail("an amount has the wrong count of numbers");
  }
}

double Amount::draw_level(Random& random) const {
  if (law_ == Law::kAmong) return numbers_[random.below(numbers_.size())];
  if (law_ == Law::kUniform) return random.uniform(numbers_[0], numbers_[1]);
  return numbers_[0] + numbers_[1] * random.normal();
}

// fmin and fmax, unlike std::clamp, take ends in any order and leave no NaN.
double Amount::draw(Random& random) const {
  double change = std::fmax(std::fmin(draw_level(random), highest_level_), lowest_level_) * scale_;
  if (is_truncated_) change = std::trunc(change);
  if (has_either_sign_ && random.below(2) == 1) change = -change;
  return std::clamp(std::fmax(offset_ + change, least_), -kLargest, kLargest);
}

}  // namespace feedline::transforms
