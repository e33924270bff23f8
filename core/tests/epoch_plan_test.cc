#include "engine/iterators/epoch_plan.h"

#include <gtest/gtest.h>

namespace feedline::test {
namespace {

/// What tells one plan's coming epochs from another's.
std::vector<std::int64_t> coming_epochs(EpochPlan& plan) {
  std::vector<std::int64_t> numbers;
  for (int epoch = 0; epoch < 6; ++epoch, plan.advance()) {
    numbers.insert(numbers.end(),
                   {plan.steps(), plan.counter(0), plan.data_rows({.step = plan.steps() - 1}, 0)});
  }
  return numbers;
}

TEST(EpochPlan, AJumpLandsWhereSingleStepsDo) {
  using enum EpochRules::Extent;
  for (const auto policy : {LastBatchPolicy::kFill, LastBatchPolicy::kPartial}) {
    for (const std::int64_t batch : {2, 5, 16}) {
      for (const auto& readers : {std::vector<ReaderMeta>{}, {{11, 11, 3}}, {{23, 23, 4}}}) {
        const EpochRules rules{.policy = policy,
                               .extent = readers.empty() ? kSize : kShard,
                               .size = readers.empty() ? 11 : -1,
                               .batch_size = batch,
                               .readers = readers};
        for (std::int64_t epochs = 0; epochs < 200; ++epochs) {
          const auto stepped = plan_epochs(rules);
          for (std::int64_t i = 0; i < epochs; ++i) stepped->advance();
          const auto jumped = plan_epochs(rules);
          jumped->move_to({.epoch = epochs});
          ASSERT_EQ(coming_epochs(*jumped), coming_epochs(*stepped)) << epochs;
        }
      }
    }
  }
}

TEST(EpochPlan, AJumpMayBeOfAnyLength) {
  // Seven samples in pairs: every odd epoch has had its first row read ahead.
  const auto plan = plan_epochs({.policy = LastBatchPolicy::kFill,
                                 .extent = EpochRules::Extent::kSize,
                                 .size = 7,
                                 .batch_size = 2});
  plan->move_to({.epoch = (std::int64_t{1} << 60) + 1});
  EXPECT_EQ(plan->counter(0), 1);
}

}  // namespace
}  // namespace feedline::test
