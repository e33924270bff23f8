#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/random.h"

namespace feedline {

/// Draws indices in proportion to their weights.
class Chances {
 public:
  /// Throws Error, naming the argument, if a weight is negative or not finite.
  Chances(std::vector<double> weights, std::string_view name) : sums_(std::move(weights)) {
    if (!std::ranges::all_of(sums_,
                             [](double weight) { return weight >= 0 && std::isfinite(weight); })) {
      fail<ErrorKind::kValue>("`{}` must be finite and not negative", name);
    }
    std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
  }

  double total() const { return sums_.empty() ? 0 : sums_.back(); }
  /// Requires a total above 0.
  std::size_t draw(Random& random) const {
    return std::ranges::lower_bound(sums_, (1 - random.uniform()) * total()) - sums_.begin();
  }

 private:
  std::vector<double> sums_;
};

}  // namespace feedline
