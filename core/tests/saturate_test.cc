#include "base/saturate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace feedline {
namespace {

TEST(Saturate, RoundsHalvesAwayFromZero) {
  EXPECT_EQ(saturate<int>(2.5F), 3);
  EXPECT_EQ(saturate<int>(-0.5), -1);
  EXPECT_EQ(saturate<int>(std::nextafter(0.5F, 0.F)), 0);
  EXPECT_EQ(saturate<std::uint8_t>(Half(254.5F)), 255);
}

TEST(Saturate, ClampsToTheRange) {
  constexpr auto kMost = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(saturate<std::uint8_t>(-1), 0);
  EXPECT_EQ(saturate<std::int8_t>(300U), 127);
  EXPECT_EQ(saturate<std::int64_t>(~std::uint64_t{0}), kMost);
  EXPECT_EQ(saturate<std::int64_t>(0x1p63), kMost);
  EXPECT_EQ(saturate<std::uint64_t>(kMost - 1), std::uint64_t{kMost - 1});
  EXPECT_EQ(saturate<int>(std::nan("")), 0);
  EXPECT_TRUE(saturate<bool>(-0.25));
}

}  // namespace
}  // namespace feedline
