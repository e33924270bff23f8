#include "iterators/epoch_plan.h"

#include <gtest/gtest.h>

namespace feedline::test {
namespace {

/// What tells one plan's coming epochs from another's.
std::vector<std::int64_t> coming_epochs(EpochPlan& plan) {
  std::vector<std::int64_t> numbers;
  for (int epoch = 0; epoch < 6; ++epoch, plan.advance()) {
    numbers.insert(numbers.end(),
                   {plan.steps(), plan.counter(0), plan.surplus(plan.steps() - 1, 0)});
  }
  return numbers;
}

TEST(EpochPlan, AJumpLandsWhereSingleStepsDo) {
  for (const auto policy : {LastBatchPolicy::kFill, LastBatchPolicy::kPartial}) {
    for (const std::int64_t batch : {2, 5, 16}) {
      for (const auto& readers : {std::vector<ReaderMeta>{}, {{11, 11, 3}}, {{23, 23, 4}}}) {
        const auto make = [&] {
          return plan_epochs({.size = 11, .policy = policy}, batch, 1, readers);
        };
        for (std::int64_t epochs = 0; epochs < 200; ++epochs) {
          const auto stepped = make();
          for (std::int64_t i = 0; i < epochs; ++i) stepped->advance();
          const auto jumped = make();
          jumped->advance_by(epochs);
          ASSERT_EQ(coming_epochs(*jumped), coming_epochs(*stepped)) << epochs;
        }
      }
    }
  }
}

TEST(EpochPlan, AJumpMayBeOfAnyLength) {
  // Seven samples in pairs: every odd epoch has had its first row read ahead.
  const auto plan = plan_epochs({.size = 7}, 2, 1, {});
  plan->advance_by((std::int64_t{1} << 60) + 1);
  EXPECT_EQ(plan->counter(0), 1);
}

}  // namespace
}  // namespace feedline::test
