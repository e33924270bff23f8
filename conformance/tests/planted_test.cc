// The suite against the model loader: sound, with one planted fault, or odd but legal.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <regex>

#include "planted/quirk.h"
#include "runner/runner.h"

namespace feedline::conformance {
namespace {

using enum Quirk;

struct Planted {
  Quirk fault;
  const char* scenario;
  const char* anomaly;
};

/// These show only when the runner tires of waiting.
constexpr std::array kSlowToShow{kWaitsForTheDead, kOnlyAsksWorkersToEnd, kNoTeardown,
                                 kNoParentWatch};

constexpr auto kPlanted = std::to_array<Planted>({
    {kWrapsAround, "permutation-coverage/reshuffled", "epoch-bleed"},
    {kFrozenShuffle, "permutation-coverage/reshuffled", "frozen-shuffle"},
    {kEpochNeverTold, "epoch-indices/per-sample", "wrong-position"},
    {kEpochNeverTold, "epoch-indices/per-batch", "wrong-position"},
    {kStepRunsOn, "epoch-indices/step-only", "wrong-position"},
    {kQuietCycleStops, "cycle-modes/quiet", "lost-in-flight"},
    {kNeverRewinds, "cycle-modes/raise", "stale-iterator"},
    {kRewindsOneShot, "cycle-modes/no-restart", "epoch-bleed"},
    {kWrapsAround, "exception-propagation/stop", "epoch-bleed"},
    {kCountsFromOne, "exception-propagation/stop", "foreign-sample"},
    {kSwallowsErrors, "exception-propagation/error", "swallowed-error"},
    {kErrorsOvertake, "exception-propagation/error", "early-error"},
    {kErrorsLoseType, "exception-propagation/error", "wrong-error"},
    {kChecksNothing, "exception-propagation/source-kinds", "bad-input-accepted"},
    {kDropsLayout, "layouts/carried", "wrong-layout"},
    {kDropsLayout, "layouts/several-outputs", "wrong-layout"},
    {kStretchesRagged, "layouts/ragged", "field-mismatch"},
    {kChecksNothing, "layouts/wrong-length", "bad-input-accepted"},
    {kChecksNothing, "layouts/changing", "bad-input-accepted"},
    {kUnseededShuffle, "fork-and-cuda/pairs", "unrepeatable-run"},
    {kWorkersReorderRows, "fork-and-cuda/equals-serial", "unrepeatable-run"},
    {kForksAfterCuda, "fork-and-cuda/after-pipeline", "unsafe-fork"},
    {kForksAfterCuda, "fork-and-cuda/after-framework", "unsafe-fork"},
    {kChecksCudaLate, "fork-and-cuda/before-framework", "unexpected-error"},
    {kChecksNothing, "fork-and-cuda/gpu-tensor", "bad-input-accepted"},
    {kSpareWorker, "fork-and-cuda/pool", "wrong-pool"},
    {kPadsWithTheFirst, "last-batch-padding/repeated-tail", "epoch-bleed"},
    {kLengthIgnoresTail, "last-batch-padding/policies", "wrong-length"},
    {kSeedPerRank, "last-batch-padding/shuffled", "epoch-bleed"},
    {kPaddingUnmarked, "last-batch-padding/pad-count", "padding-counted"},
    {kDriftsIntoPadding, "last-batch-padding/dropped-padding", "epoch-bleed"},
    {kReaderRunsOn, "last-batch-padding/stop-at-length", "epoch-bleed"},
    {kCutsTheLastShard, "last-batch-padding/unpadded-size", "padding-counted"},
    {kPadsWithTheFirst, "last-batch-padding/repeated-tail-coco", "epoch-bleed"},
    {kLengthIgnoresTail, "last-batch-padding/policies-coco", "wrong-length"},
    {kSeedPerRank, "last-batch-padding/shuffled-coco", "epoch-bleed"},
    {kPaddingUnmarked, "last-batch-padding/pad-count-coco", "padding-counted"},
    {kDriftsIntoPadding, "last-batch-padding/dropped-padding-coco", "epoch-bleed"},
    {kReaderRunsOn, "last-batch-padding/stop-at-length-coco", "epoch-bleed"},
    {kCutsTheLastShard, "last-batch-padding/unpadded-size-coco", "padding-counted"},
    {kNoSharding, "exact-epochs/even", "replicated-stream"},
    {kShardsTwice, "exact-epochs/even", "double-sharding"},
    {kSeedPerRank, "exact-epochs/even", "rank-disagreement"},
    {kTailPerWorker, "exact-epochs/even", "per-worker-tail"},
    {kReaderRunsOn, "exact-epochs/remainder", "epoch-bleed"},
    {kPaddingUnmarked, "exact-epochs/remainder", "padding-counted"},
    {kUnevenShards, "exact-epochs/remainder", "uneven-ranks"},
    {kTrimsToEmpty, "exact-epochs/remainder", "empty-batch"},
    {kSixteenBitIndices, "exact-epochs/past-a-power-of-two", "epoch-bleed"},
    {kLengthIgnoresTail, "exact-epochs/length", "wrong-length"},
    {kGoesOnAfterBreak, "exact-epochs/early-break", "stale-iterator"},
    {kCountsEpochsItself, "exact-epochs/set-epoch", "unrepeatable-run"},
    {kReaderRunsOn, "defaults/exact", "epoch-bleed"},
    {kTrimsToEmpty, "defaults/exact", "empty-batch"},
    {kLengthIgnoresTail, "defaults/exact", "wrong-length"},
    {kSpareStepInOddEpochs, "defaults/exact", "uneven-epochs"},
    {kEndlessIfUntold, "defaults/unsized", "endless-epoch"},
    {kDropsTail, "defaults/source-tail", "dropped-tail"},
    {kNeverRewinds, "defaults/source-restarts", "stale-iterator"},
    {kGoesOnAfterBreak, "defaults/stop-at-length", "stale-iterator"},
    {kReaderRunsOn, "defaults/stop-at-length", "epoch-bleed"},
    {kGoesOnAfterBreak, "defaults/after-break", "stale-iterator"},
    {kIgnoresEarlyReset, "defaults/early-reset", "stale-iterator"},
    {kGoesOnAfterBreak, "defaults/peek", "stale-iterator"},
    {kPeekUsesEpoch, "defaults/peek", "rank-disagreement"},
    {kOverlooksFiles, "defaults/class-folders", "files-left-out"},
    {kDrawsForEachInput, "pairs/random-operator", "field-mismatch"},
    {kFieldsDrift, "pairs/two-readers", "field-mismatch"},
    {kFieldsDrift, "pairs/two-pipelines", "field-mismatch"},
    {kChecksNothing, "pairs/unequal-readers", "bad-input-accepted"},
    {kOutputsShareMemory, "pairs/duplicate-outputs", "field-mismatch"},
    {kFrozenShuffle, "shuffling/every-epoch", "frozen-shuffle"},
    {kSmallShuffleBuffer, "shuffling/thorough", "weak-shuffle"},
    {kConstantSeed, "shuffling/seeded", "seed-ignored"},
    {kUnseededShuffle, "shuffling/repeatable", "unrepeatable-run"},
    {kCheckpointsReseed, "shuffling/with-checkpoints", "unrepeatable-run"},
    {kClonedGenerators, "random-draws/source-distinct", "cloned-rng"},
    {kSameDrawsOnEachRank, "random-draws/source-across-ranks", "cloned-rng"},
    {kUnseededDraws, "random-draws/source-repeatable", "unrepeatable-run"},
    {kSameDrawsEachEpoch, "random-draws/loader-distinct", "cloned-rng"},
    {kUnseededDraws, "random-draws/loader-repeatable", "unrepeatable-run"},
    {kStateLacksStep, "resume/every-step", "resume-replay"},
    {kStateLacksEpoch, "resume/every-step", "resume-replay"},
    {kStateCountsPrefetch, "resume/every-step", "resume-skip"},
    {kClonedGenerators, "resume/every-step", "unrepeatable-run"},
    {kStateStopsAdvancing, "resume/twice", "resume-poison"},
    {kStateAppliedEachEpoch, "resume/twice", "resume-poison"},
    {kEndReadAsStart, "resume/epoch-end", "resume-replay"},
    {kSetEpochUndoesRestore, "resume/then-set-epoch", "resume-replay"},
    {kStateLacksSeed, "resume/other-seed", "resume-replay"},
    {kStateLacksSeed, "resume/other-seed-one-state", "resume-replay"},
    {kRingOfBuffers, "batches/held", "buffer-reuse"},
    {kCopiesLate, "batches/recycled-array", "buffer-reuse"},
    {kFieldsDrift, "batches/fields-together", "field-mismatch"},
    {kSqueezesColumn, "batches/one-array", "wrong-batch"},
    {kRewindsOnlyTheShorter, "batches/two-sources", "field-mismatch"},
    {kEndOvertakesWork, "worker-mishaps/slow", "lost-in-flight"},
    {kWaitsForTheDead, "worker-mishaps/killed", "worker-hang"},
    {kDeathEndsEpoch, "worker-mishaps/killed", "swallowed-error"},
    {kDiesWithWorker, "worker-mishaps/killed", "loader-crash"},
    {kOnlyAsksWorkersToEnd, "worker-mishaps/stuck", "orphan-workers"},
    {kNoParentWatch, "worker-mishaps/parent-killed", "orphan-workers"},
    {kNamedSharedMemory, "worker-mishaps/parent-killed", "shm-trouble"},
    {kSwallowsErrors, "bad-samples/named", "swallowed-error"},
    {kErrorsNameNothing, "bad-samples/named", "poison-sample"},
    {kCannotSkip, "bad-samples/skipped", "poison-sample"},
    {kSkipsSilently, "bad-samples/skipped", "swallowed-error"},
    {kDescriptorPerBatch, "resources/held-batches", "fd-leak"},
    {kKeepsEveryBatch, "resources/long-run", "memory-growth"},
    {kNoTeardown, "resources/rebuilds", "orphan-workers"},
    {kLeaksSockets, "resources/rebuilds", "fd-leak"},
    {kGatherDropsRemainder, "gather-mismatch/ordered", "gather-mismatch"},
    {kGatherKeepsPadding, "gather-mismatch/ordered", "gather-mismatch"},
    {kGatherJoinsStrides, "gather-mismatch/ordered", "gather-mismatch"},
});

constexpr std::array kLegal{kNone,      kStridedShards,         kShortLastBatch,  kFillerFirst,
                            kBackwards, kFreshWorkersEachEpoch, kKeepsHelper,     kWarmsCache,
                            kTalkative, kSharesLastRows,        kRefusesOtherSeed};

std::vector<CaseResult> results_of(Quirk quirk, const Selection& selection) {
  RunOptions options{.command = {PLANTED_TESTEE, std::string(name_of(quirk))},
                     .jobs = 3,
                     .driver_folder = STAND_IN_DRIVER_FOLDER};
  if (std::ranges::count(kSlowToShow, quirk) > 0) options.deadline = std::chrono::seconds(2);
  std::vector<CaseResult> results;
  for (const ScenarioResult& scenario : run(select_cases(selection), options).scenarios) {
    results.insert(results.end(), scenario.cases.begin(), scenario.cases.end());
  }
  return results;
}

/// The runner reports what a killed job leaves in shared memory, and does not presume to remove it.
void remove_leftover(const Anomaly& anomaly) {
  std::smatch name;
  if (std::regex_search(anomaly.sentence, name, std::regex("/feedline-planted-[0-9]+"))) {
    shm_unlink(name.str().c_str());
  }
}

class Fault : public testing::TestWithParam<Planted> {};

TEST_P(Fault, RaisesItsAnomaly) {
  const auto [fault, scenario, anomaly] = GetParam();
  std::vector<std::string> kinds;
  for (const CaseResult& result : results_of(fault, {{scenario}})) {
    for (const Anomaly& found : result.anomalies) {
      kinds.push_back(found.kind);
      remove_leftover(found);
    }
  }
  EXPECT_THAT(kinds, testing::Contains(anomaly));
}

INSTANTIATE_TEST_SUITE_P(Planted, Fault, testing::ValuesIn(kPlanted), [](const auto& test) {
  const auto name = std::string(name_of(test.param.fault)) + "_in_" + test.param.scenario;
  return std::regex_replace(name, std::regex("[-/]"), "_");
});

class Legal : public testing::TestWithParam<Quirk> {};

TEST_P(Legal, PassesEveryScenario) {
  for (const CaseResult& result : results_of(GetParam(), {})) {
    std::string why = result.name + "\n" + result.reason;
    for (const Anomaly& anomaly : result.anomalies) why += anomaly.sentence + "\n";
    EXPECT_EQ(name_of(result.verdict), "pass") << why << result.output;
  }
}

INSTANTIATE_TEST_SUITE_P(Planted, Legal, testing::ValuesIn(kLegal),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(Planted, EveryScenarioCatchesAFault) {
  for (const Scenario& scenario : scenarios()) {
    EXPECT_GT(std::ranges::count(kPlanted, scenario.name, &Planted::scenario), 0) << scenario.name;
  }
}

TEST(Planted, EveryQuirkIsTried) {
  for (std::size_t i = 0; i < names(Quirk{}).size(); ++i) {
    const auto quirk = static_cast<Quirk>(i);
    EXPECT_GT(
        std::ranges::count(kPlanted, quirk, &Planted::fault) + std::ranges::count(kLegal, quirk), 0)
        << name_of(quirk);
  }
}

}  // namespace
}  // namespace feedline::conformance
