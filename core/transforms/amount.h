#pragma once

#include <cstdint>
#include <vector>

#include "transforms/step.h"

namespace feedline::transforms {

/// How strongly a step acts: a random level, and the line that turns it into the step's own unit.
class Amount {
 public:
  /// No amount is larger, which keeps the kernels' arithmetic in range.
  static constexpr double kLargest = 1 << 15;

  explicit Amount(const Json& amount);
  double draw(Random& random) const;

 private:
  enum class Law : std::uint8_t { kAmong, kUniform, kNormal };
  double draw_level(Random& random) const;

  Law law_;
  /// The levels to choose among, or the two ends, or the mean and the standard deviation.
  std::vector<double> numbers_;
  double lowest_level_, highest_level_;
  double scale_, offset_, least_;
  /// What is done to the scaled level before the offset is added.
  bool is_truncated_, has_either_sign_;
};

}  // namespace feedline::transforms
