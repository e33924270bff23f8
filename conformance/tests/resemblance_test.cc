// The odds that the checker states for an order of shards are true of fair shuffles.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "checker/shard_order.h"

namespace feedline::conformance {
namespace {

/// The pairs that a fair shuffle swaps: each item passes any number of those before it.
std::int64_t fair_swaps(std::int64_t length, std::mt19937& dice) {
  std::int64_t swaps = 0;
  for (std::int64_t item = 2; item <= length; ++item) swaps += dice() % item;
  return swaps;
}

// No test can try 400 million runs, but the bound is the same at any odds.
TEST(Resemblance, FairShufflesReachOddsOfXAtMostOnceInXRuns) {
  constexpr int kRuns = 5000;
  for (const std::int64_t length : {2, 4, 9}) {
    std::mt19937 dice(length);
    std::vector<double> highest(kRuns);
    for (double& odds : highest) {
      Resemblance resemblance;
      for (int epoch = 0; epoch < 10; ++epoch) {
        resemblance.add(1, length, fair_swaps(length, dice));
        odds = std::max(odds, std::exp(resemblance.log_odds()));
      }
    }
    for (const int odds : {5, 50}) {
      const auto reached = std::ranges::count_if(highest, [&](double x) { return x >= odds; });
      EXPECT_LE(reached, kRuns / odds) << length;
      EXPECT_GT(reached, 0) << length;
    }
  }
}

TEST(Resemblance, EqualOrdersHaveAboutTheOddsOfTheirNumber) {
  Resemblance resemblance;
  resemblance.add(2, 5, 0);
  EXPECT_GT(resemblance.log_odds(), std::log(120 * 120 / 2));
  EXPECT_LT(resemblance.log_odds(), std::log(120 * 120));
}

}  // namespace
}  // namespace feedline::conformance
