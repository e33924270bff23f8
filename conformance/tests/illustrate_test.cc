#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "checker/checker.h"
#include "history/history.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;
using Counts = std::vector<std::int64_t>;
/// By epoch, then rank: that rank's one batch.
using Epochs = std::vector<std::vector<Batch>>;

Picture picture_of(Workload workload, const Epochs& epochs) {
  std::stringstream history;
  history << encode(Header{.history = kFormatVersion, .promises = {Promise::kPartition}});
  workload.ranks = static_cast<int>(epochs[0].size());
  for (int rank = 0; rank < workload.ranks; ++rank) {
    workload.rank = rank;
    history << encode(Event{{Call::kOpen, rank, workload}});
    for (const auto& epoch : epochs) {
      history << encode(Event{{Call::kNext, rank}, {.batches = {epoch[rank]}}})
              << encode(Event{{Call::kNext, rank}, {Outcome::kStop}})
              << encode(Event{{Call::kReset, rank}});
    }
  }
  history << encode(Event{});
  return judge(history).at(0).picture.value_or(Picture{});
}

Ids from(Id first, Id count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

std::int64_t sum(const Counts& counts) { return std::reduce(counts.begin(), counts.end()); }

TEST(Illustrate, MarksWhoRepeatedASampleAndWhatIsMissing) {
  const Picture picture = picture_of({.size = 4}, {{{.ids = {0, 1}}, {.ids = {3, 0}}}});
  const Picture::Panel& panel = picture.panels.at(0);
  EXPECT_TRUE(panel.whole);
  EXPECT_THAT(panel.repeated, ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(panel.absent, ElementsAre(0, 0, 1, 0));
  EXPECT_FALSE(panel.lanes.at(0).witnessed);

  const Picture::Lane& lane = panel.lanes.at(1);
  EXPECT_TRUE(lane.witnessed);
  EXPECT_THAT(lane.firsts, ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(lane.repeats, ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(lane.order, ElementsAre(ElementsAre(0, 3), ElementsAre(1, 0)));
  EXPECT_THAT(lane.steps.at(0).names, ElementsAre("3", "0"));
  EXPECT_THAT(lane.steps.at(0).repeats, ElementsAre(false, true));
}

TEST(Illustrate, PutsSamplesThatNeverCameAfterThoseWithKeys) {
  const Picture picture =
      picture_of({.size = 3, .identity = Identity::kIds}, {{{.keys = {"b", "a", "b"}}}});
  const auto named = [](const char* name) { return Field(&Picture::Bin::name, name); };
  EXPECT_THAT(picture.bins, ElementsAre(named("a"), named("b"), named("")));
  EXPECT_THAT(picture.panels.at(0).absent, ElementsAre(0, 0, 1));
}

TEST(Illustrate, LeavesForeignIdsOffTheAxis) {
  const Picture picture = picture_of({.size = 2}, {{{.ids = {-5, 1, 1, 9}}}});
  EXPECT_THAT(picture.panels.at(0).absent, ElementsAre(1, 0));
  EXPECT_THAT(picture.panels.at(0).lanes.at(0).order, SizeIs(2));
}

TEST(Illustrate, StaysSmallAndKeepsOneSampleAmongThousands) {
  constexpr Id kShare = 401;
  std::vector<Batch> epoch;
  for (Id rank = 0; rank < 12; ++rank) epoch.push_back({.ids = from(rank * kShare, kShare)});
  Epochs epochs(6, epoch);
  epochs[4][10].ids.back() = 0;

  const Picture picture = picture_of({.size = 12 * kShare}, epochs);
  EXPECT_THAT(picture.bins, SizeIs(80));
  const auto numbered = [](int number) { return Field(&Picture::Panel::epoch, number); };
  ASSERT_THAT(picture.panels, ElementsAre(numbered(3), numbered(4), numbered(5)));
  EXPECT_THAT(picture.panels[0].absent, Each(0));
  const Picture::Panel& panel = picture.panels[1];
  EXPECT_EQ(sum(panel.absent), 1);
  EXPECT_EQ(panel.repeated[0], 1);
  ASSERT_THAT(panel.lanes, SizeIs(8));
  EXPECT_EQ(panel.lanes.back().rank, 10);
  EXPECT_EQ(sum(panel.lanes.back().firsts), kShare - 1);
  EXPECT_THAT(panel.lanes.back().steps.at(0).names, ElementsAre("0"));
  EXPECT_LE(panel.lanes.back().order.size(), 100);
}

}  // namespace
}  // namespace feedline::conformance
