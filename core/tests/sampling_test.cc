#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "feedline/iterator.h"
#include "sampling/sequence.h"
#include "sampling/shuffle.h"
#include "sources_for_tests.h"

namespace feedline::test {
namespace {

/// How many standard deviations the counts are from filling `cells` cells evenly.
double unevenness(const auto& counts, double cells, double draws) {
  double chi_square = -draws;
  for (const auto& [cell, count] : counts) chi_square += count * cells / draws * count;
  return (chi_square - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

TEST(Shuffled, IsAPermutationOfAnySize) {
  for (const std::uint64_t size : {1, 2, 3, 15, 16, 17, 33, 1000, 4097}) {
    std::vector<int> hits(size);
    for (std::uint64_t index = 0; index < size; ++index) ++hits.at(shuffled(index, size, size));
    EXPECT_THAT(hits, testing::Each(1)) << size;
  }
}

TEST(Shuffled, GivesEveryOrderOfAShortListEquallyOften) {
  constexpr std::uint64_t kDraws = 30'000;
  std::map<std::vector<std::uint64_t>, double> orders;
  for (std::uint64_t draw = 0; draw < kDraws; ++draw) {
    std::vector<std::uint64_t> order(5);
    for (std::uint64_t at = 0; at < 5; ++at) order[at] = shuffled(at, 5, hash_of({draw}));
    ++orders[order];
  }
  EXPECT_LT(std::abs(unevenness(orders, 120, kDraws)), 4);
}

TEST(Shuffled, PartsNeighboursInAListOfAnyLength) {
  constexpr std::uint64_t kDraws = 50'000;
  for (const std::uint64_t size : {std::uint64_t{1} << 20, std::uint64_t{10'000'000'000}}) {
    std::map<std::uint64_t, double> high_bits, low_bits;
    for (std::uint64_t index = 0; index < 2 * kDraws; index += 2) {
      const std::uint64_t first = shuffled(index, size, 7), second = shuffled(index + 1, size, 7);
      ++high_bits[first * 16 / size * 16 + second * 16 / size];
      ++low_bits[first % 16 * 16 + second % 16];
    }
    EXPECT_LT(std::abs(unevenness(high_bits, 256, kDraws)), 4) << size;
    EXPECT_LT(std::abs(unevenness(low_bits, 256, kDraws)), 4) << size;
  }
}

TEST(Sequence, WholeCountsAreExactAmongManyFractions) {
  // The even samples are due exactly once, and the odd ones a third or five thirds of a time.
  std::vector<double> weights(200'000, 0.3);
  for (std::size_t at = 1; at < weights.size(); at += 2) weights[at] = at % 4 == 1 ? 0.1 : 0.5;
  const auto sequence = sequence_of({.weights = Weights(weights)}, std::ssize(weights));
  std::vector<int> counts(weights.size());
  for (std::int64_t at = 0; at < std::ssize(weights); ++at) ++counts[sequence->sample_at(1, 2, at)];
  for (std::size_t at = 0; at < counts.size(); ++at) {
    ASSERT_LT(std::abs(counts[at] - weights[at] / 0.3), 0.9) << at;
  }
}

TEST(Sequence, TheLastPlaceOfTheLastEpochOfTheLongestMixtureIsInRange) {
  std::vector<std::unique_ptr<Sequence>> sources;
  sources.push_back(sequence_of({}, 3));
  sources.push_back(sequence_of({.epoch_size = kLongestSequence - 1}, kLongestSequence));
  const auto mixture = mixed_sequence(std::move(sources), Weights({1, 1}), kLongestSequence);
  const Ids last = {mixture->sample_at(0, std::uint64_t{1} << 31, kLongestSequence - 2),
                    mixture->sample_at(0, std::uint64_t{1} << 31, kLongestSequence - 1)};
  EXPECT_THAT(last, testing::ElementsAre(testing::Lt(3), testing::Ge(3)));
  EXPECT_LT(last[1], kLongestSequence + 3);
}

TEST(JobOrder, TenBillionSamplesResumeOnOtherRanksWhereTheyWere) {
  const auto open = [](std::int64_t rank, std::int64_t ranks, int batch_size) {
    const SourceOptions source{.order = Order{.shuffle = false, .rank = rank, .world_size = ranks},
                               .samples = 10'000'000'000};
    const auto pipeline = std::make_shared<Pipeline>(external_source(counting(INT64_MAX), source),
                                                     PipelineOptions{.batch_size = batch_size});
    return std::make_unique<Iterator>(std::vector{pipeline}, IteratorOptions{});
  };
  const auto first = open(0, 1'000'000'000, 3);
  for (int step = 0; step < 3; ++step) first->next();
  const auto second = open(4095, 4096, 2);
  second->restore(first->checkpoints());
  EXPECT_EQ(ids_of(second->next().value_or(Step(1))[0].outputs.at(0)),
            (Ids{9'000'008'190, 9'000'008'191}));
  EXPECT_EQ(second->steps(), 3 + 122'071);
}

}  // namespace
}  // namespace feedline::test
