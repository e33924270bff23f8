#include "engine/order/shards.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "sources_for_tests.h"

namespace feedline::test {
namespace {

Ids first_samples(const ShardOrder& order, std::int64_t epoch, std::int64_t count,
                  std::uint64_t seed = 0) {
  Ids ids;
  for (std::int64_t row = 0; row < count; ++row) {
    ids.push_back(order.sample_at(order.position_of(epoch, row), seed));
  }
  return ids;
}

/// Writes the passes out one after another.
Ids obvious_order(const ReaderMeta& meta, std::int64_t batch, std::int64_t epoch,
                  std::size_t count) {
  const std::int64_t size = meta.epoch_size;
  const std::int64_t shards = meta.number_of_shards;
  Ids ids;
  for (; ids.size() < count; ++epoch) {
    const std::int64_t shard = (meta.shard_id + (meta.stick_to_shard ? 0 : epoch)) % shards;
    std::int64_t rows = 0;
    for (auto id = size * shard / shards; id < size * (shard + 1) / shards; ++id, ++rows) {
      ids.push_back(id);
    }
    for (; meta.pad_last_batch && (rows * shards < size || rows % batch != 0); ++rows) {
      ids.push_back(ids.back());
    }
  }
  ids.resize(count);
  return ids;
}

TEST(ShardOrder, AgreesWithTheObviousModel) {
  Random random(1);
  const auto below = [&](std::int64_t n) { return static_cast<std::int64_t>(random.below(n)); };
  for (int trial = 0; trial < 2000; ++trial) {
    ReaderMeta meta{.epoch_size = 1 + below(30)};
    meta.number_of_shards = 1 + below(std::min<std::int64_t>(meta.epoch_size, 6));
    meta.shard_id = below(meta.number_of_shards);
    meta.pad_last_batch = below(2) == 1;
    meta.stick_to_shard = below(2) == 1;
    const std::int64_t batch = 1 + below(9);
    const std::int64_t epoch = below(8);
    ASSERT_EQ(first_samples(ShardOrder({.meta = meta, .batch_size = batch}), epoch, 100),
              obvious_order(meta, batch, epoch, 100))
        << "trial " << trial;
  }
}

Ids shuffled_shard(ShardOrder::Shuffle shuffle, std::int64_t rank, std::uint64_t seed,
                   std::int64_t epoch) {
  const ReaderMeta meta{
      .epoch_size = 101, .number_of_shards = 3, .shard_id = rank, .stick_to_shard = true};
  return first_samples(ShardOrder({.meta = meta, .shuffle = shuffle}), epoch,
                       shard_length(meta, epoch), seed);
}

TEST(ShardOrder, RanksWithDifferentSeedsAreDisjointAndComplete) {
  Ids everything(101);
  std::iota(everything.begin(), everything.end(), 0);
  for (const auto shuffle :
       {ShardOrder::Shuffle::kWithinShards, ShardOrder::Shuffle::kAcrossShards}) {
    Ids all;
    for (std::int64_t rank = 0; rank < 3; ++rank) {
      for (const auto id : shuffled_shard(shuffle, rank, 10 + rank, 4)) all.push_back(id);
    }
    std::sort(all.begin(), all.end());
    EXPECT_EQ(all, everything);
  }
}

TEST(ShardOrder, SeedAndEpochReorderAShardButOnlyRedealingChangesItsMembers) {
  using enum ShardOrder::Shuffle;
  const auto same_members = [](const Ids& a, const Ids& b) {
    return std::is_permutation(a.begin(), a.end(), b.begin(), b.end());
  };
  const Ids first = shuffled_shard(kWithinShards, 0, 1, 0);
  for (const Ids& other :
       {shuffled_shard(kWithinShards, 0, 2, 0), shuffled_shard(kWithinShards, 0, 1, 1)}) {
    EXPECT_NE(first, other);
    EXPECT_TRUE(same_members(first, other));
  }
  EXPECT_FALSE(
      same_members(shuffled_shard(kAcrossShards, 0, 1, 0), shuffled_shard(kAcrossShards, 0, 1, 1)));
}

}  // namespace
}  // namespace feedline::test
