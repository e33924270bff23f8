#include <gmock/gmock.h>

#include <vector>

#include "feedline/error.h"
#include "feedline/order.h"

namespace feedline::test {
namespace {

using testing::ElementsAre;

TEST(Dealer, LeavesTheLastStepARowForEachRank) {
  const auto steps_of = [](std::int64_t rank) {
    const Dealer dealer({.shuffle = false, .rank = rank, .world_size = 2}, 9, 4, false);
    std::vector<std::vector<std::int64_t>> steps;
    for (std::int64_t at = 0; dealer.steps_left(at) > 0; at = dealer.consumed_after_step(at)) {
      steps.push_back(dealer.step(0, 0, at).samples);
    }
    return steps;
  };
  EXPECT_THAT(steps_of(0), ElementsAre(ElementsAre(0, 1, 2), ElementsAre(7)));
  EXPECT_THAT(steps_of(1), ElementsAre(ElementsAre(3, 4, 5, 6), ElementsAre(8)));
  EXPECT_FALSE(Dealer({.world_size = 2}, 9, 1, false).has_a_row_each(0));
  EXPECT_THROW(Dealer({}, 9, 1, false).steps_left(10), Error);
}

}  // namespace
}  // namespace feedline::test
