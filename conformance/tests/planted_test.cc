// The suite against the model loader: sound, with one planted fault, or odd but legal.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <regex>

#include "planted/quirk.h"
#include "runner/runner.h"

namespace feedline::conformance {
namespace {

struct Planted {
  const char* fault;
  const char* scenario;
  const char* anomaly;
};

/// These show only when the runner tires of waiting.
constexpr std::array kSlowToShow{"waits_for_the_dead", "only_asks_workers_to_end", "no_teardown",
                                 "no_parent_watch"};

constexpr auto kPlanted = std::to_array<Planted>({
    {"wraps_around", "permutation-coverage/reshuffled", "epoch-bleed"},
    {"frozen_shuffle", "permutation-coverage/reshuffled", "frozen-shuffle"},
    {"epoch_never_told", "epoch-indices/per-sample", "wrong-position"},
    {"epoch_never_told", "epoch-indices/per-batch", "wrong-position"},
    {"step_runs_on", "epoch-indices/step-only", "wrong-position"},
    {"quiet_cycle_stops", "cycle-modes/quiet", "lost-in-flight"},
    {"never_rewinds", "cycle-modes/raise", "stale-iterator"},
    {"rewinds_one_shot", "cycle-modes/no-restart", "epoch-bleed"},
    {"wraps_around", "exception-propagation/stop", "epoch-bleed"},
    {"counts_from_one", "exception-propagation/stop", "foreign-sample"},
    {"swallows_errors", "exception-propagation/error", "swallowed-error"},
    {"errors_overtake", "exception-propagation/error", "early-error"},
    {"errors_lose_type", "exception-propagation/error", "wrong-error"},
    {"checks_nothing", "exception-propagation/source-kinds", "bad-input-accepted"},
    {"drops_layout", "layouts/carried", "wrong-layout"},
    {"drops_layout", "layouts/several-outputs", "wrong-layout"},
    {"stretches_ragged", "layouts/ragged", "field-mismatch"},
    {"checks_nothing", "layouts/wrong-length", "bad-input-accepted"},
    {"checks_nothing", "layouts/changing", "bad-input-accepted"},
    {"unseeded_shuffle", "fork-and-cuda/pairs", "unrepeatable-run"},
    {"workers_reorder_rows", "fork-and-cuda/equals-serial", "unrepeatable-run"},
    {"forks_after_cuda", "fork-and-cuda/after-pipeline", "unsafe-fork"},
    {"forks_after_cuda", "fork-and-cuda/after-framework", "unsafe-fork"},
    {"checks_cuda_late", "fork-and-cuda/before-framework", "unexpected-error"},
    {"checks_nothing", "fork-and-cuda/gpu-tensor", "bad-input-accepted"},
    {"spare_worker", "fork-and-cuda/pool", "wrong-pool"},
    {"pads_with_the_first", "last-batch-padding/repeated-tail", "epoch-bleed"},
    {"length_ignores_tail", "last-batch-padding/policies", "wrong-length"},
    {"seed_per_rank", "last-batch-padding/shuffled", "epoch-bleed"},
    {"padding_unmarked", "last-batch-padding/pad-count", "padding-counted"},
    {"drifts_into_padding", "last-batch-padding/dropped-padding", "epoch-bleed"},
    {"reader_runs_on", "last-batch-padding/stop-at-length", "epoch-bleed"},
    {"cuts_the_last_shard", "last-batch-padding/unpadded-size", "padding-counted"},
    {"pads_with_the_first", "last-batch-padding/repeated-tail-coco", "epoch-bleed"},
    {"length_ignores_tail", "last-batch-padding/policies-coco", "wrong-length"},
    {"seed_per_rank", "last-batch-padding/shuffled-coco", "epoch-bleed"},
    {"padding_unmarked", "last-batch-padding/pad-count-coco", "padding-counted"},
    {"drifts_into_padding", "last-batch-padding/dropped-padding-coco", "epoch-bleed"},
    {"reader_runs_on", "last-batch-padding/stop-at-length-coco", "epoch-bleed"},
    {"cuts_the_last_shard", "last-batch-padding/unpadded-size-coco", "padding-counted"},
    {"no_sharding", "exact-epochs/even", "replicated-stream"},
    {"shards_twice", "exact-epochs/even", "double-sharding"},
    {"seed_per_rank", "exact-epochs/even", "rank-disagreement"},
    {"tail_per_worker", "exact-epochs/even", "per-worker-tail"},
    {"reader_runs_on", "exact-epochs/remainder", "epoch-bleed"},
    {"padding_unmarked", "exact-epochs/remainder", "padding-counted"},
    {"uneven_shards", "exact-epochs/remainder", "uneven-ranks"},
    {"trims_to_empty", "exact-epochs/remainder", "empty-batch"},
    {"sixteen_bit_indices", "exact-epochs/past-a-power-of-two", "epoch-bleed"},
    {"length_ignores_tail", "exact-epochs/length", "wrong-length"},
    {"goes_on_after_break", "exact-epochs/early-break", "stale-iterator"},
    {"counts_epochs_itself", "exact-epochs/set-epoch", "unrepeatable-run"},
    {"reader_runs_on", "defaults/exact", "epoch-bleed"},
    {"trims_to_empty", "defaults/exact", "empty-batch"},
    {"length_ignores_tail", "defaults/exact", "wrong-length"},
    {"spare_step_in_odd_epochs", "defaults/exact", "uneven-epochs"},
    {"endless_if_untold", "defaults/unsized", "endless-epoch"},
    {"drops_tail", "defaults/source-tail", "dropped-tail"},
    {"never_rewinds", "defaults/source-restarts", "stale-iterator"},
    {"goes_on_after_break", "defaults/stop-at-length", "stale-iterator"},
    {"reader_runs_on", "defaults/stop-at-length", "epoch-bleed"},
    {"goes_on_after_break", "defaults/after-break", "stale-iterator"},
    {"ignores_early_reset", "defaults/early-reset", "stale-iterator"},
    {"goes_on_after_break", "defaults/peek", "stale-iterator"},
    {"peek_uses_epoch", "defaults/peek", "rank-disagreement"},
    {"overlooks_files", "defaults/class-folders", "files-left-out"},
    {"draws_for_each_input", "pairs/random-operator", "field-mismatch"},
    {"fields_drift", "pairs/two-readers", "field-mismatch"},
    {"fields_drift", "pairs/two-pipelines", "field-mismatch"},
    {"checks_nothing", "pairs/unequal-readers", "bad-input-accepted"},
    {"outputs_share_memory", "pairs/duplicate-outputs", "field-mismatch"},
    {"frozen_shuffle", "shuffling/every-epoch", "frozen-shuffle"},
    {"small_shuffle_buffer", "shuffling/thorough", "weak-shuffle"},
    {"constant_seed", "shuffling/seeded", "seed-ignored"},
    {"unseeded_shuffle", "shuffling/repeatable", "unrepeatable-run"},
    {"checkpoints_reseed", "shuffling/with-checkpoints", "unrepeatable-run"},
    {"cloned_generators", "random-draws/source-distinct", "cloned-rng"},
    {"same_draws_on_each_rank", "random-draws/source-across-ranks", "cloned-rng"},
    {"unseeded_draws", "random-draws/source-repeatable", "unrepeatable-run"},
    {"same_draws_each_epoch", "random-draws/loader-distinct", "cloned-rng"},
    {"unseeded_draws", "random-draws/loader-repeatable", "unrepeatable-run"},
    {"state_lacks_step", "resume/every-step", "resume-replay"},
    {"state_lacks_epoch", "resume/every-step", "resume-replay"},
    {"state_counts_prefetch", "resume/every-step", "resume-skip"},
    {"cloned_generators", "resume/every-step", "unrepeatable-run"},
    {"state_stops_advancing", "resume/twice", "resume-poison"},
    {"state_applied_each_epoch", "resume/twice", "resume-poison"},
    {"end_read_as_start", "resume/epoch-end", "resume-replay"},
    {"set_epoch_undoes_restore", "resume/then-set-epoch", "resume-replay"},
    {"state_lacks_seed", "resume/other-seed", "resume-replay"},
    {"state_lacks_seed", "resume/other-seed-one-state", "resume-replay"},
    {"order_follows_ranks", "job-order/global-batch", "rank-dependent"},
    {"draws_follow_ranks", "job-order/global-batch", "rank-dependent"},
    {"state_counts_own_rows", "job-order/other-ranks", "resume-replay"},
    {"state_counts_steps", "job-order/other-batch", "resume-replay"},
    {"draws_with_replacement", "job-order/weights", "wrong-frequency"},
    {"remainders_never_rotate", "job-order/weights", "wrong-frequency"},
    {"mixes_at_random", "job-order/mixture", "wrong-frequency"},
    {"sources_restart_each_epoch", "job-order/mixture", "epoch-bleed"},
    {"ring_of_buffers", "batches/held", "buffer-reuse"},
    {"copies_late", "batches/recycled-array", "buffer-reuse"},
    {"fields_drift", "batches/fields-together", "field-mismatch"},
    {"squeezes_column", "batches/one-array", "wrong-batch"},
    {"rewinds_only_the_shorter", "batches/two-sources", "field-mismatch"},
    {"end_overtakes_work", "worker-mishaps/slow", "lost-in-flight"},
    {"waits_for_the_dead", "worker-mishaps/killed", "worker-hang"},
    {"death_ends_epoch", "worker-mishaps/killed", "swallowed-error"},
    {"dies_with_worker", "worker-mishaps/killed", "loader-crash"},
    {"only_asks_workers_to_end", "worker-mishaps/stuck", "orphan-workers"},
    {"no_parent_watch", "worker-mishaps/parent-killed", "orphan-workers"},
    {"named_shared_memory", "worker-mishaps/parent-killed", "shm-trouble"},
    {"swallows_errors", "bad-samples/named", "swallowed-error"},
    {"errors_name_nothing", "bad-samples/named", "poison-sample"},
    {"cannot_skip", "bad-samples/skipped", "poison-sample"},
    {"skips_silently", "bad-samples/skipped", "swallowed-error"},
    {"descriptor_per_batch", "resources/held-batches", "fd-leak"},
    {"keeps_every_batch", "resources/long-run", "memory-growth"},
    {"no_teardown", "resources/rebuilds", "orphan-workers"},
    {"leaks_sockets", "resources/rebuilds", "fd-leak"},
    {"gather_drops_remainder", "gather-mismatch/ordered", "gather-mismatch"},
    {"gather_keeps_padding", "gather-mismatch/ordered", "gather-mismatch"},
    {"gather_joins_strides", "gather-mismatch/ordered", "gather-mismatch"},
});

constexpr std::array kLegal{
    "none",      "strided_shards",           "short_last_batch",  "filler_first",
    "backwards", "fresh_workers_each_epoch", "keeps_helper",      "warms_cache",
    "talkative", "shares_last_rows",         "refuses_other_seed"};

std::vector<CaseResult> results_of(std::string_view quirk, const Selection& selection) {
  RunOptions options{.command = {PLANTED_TESTEE, std::string(quirk)},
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
  const auto name = std::string(test.param.fault) + "_in_" + test.param.scenario;
  return std::regex_replace(name, std::regex("[-/]"), "_");
});

class Legal : public testing::TestWithParam<const char*> {};

TEST_P(Legal, PassesEveryScenario) {
  for (const CaseResult& result : results_of(GetParam(), {})) {
    std::string why = result.name + "\n" + result.reason;
    for (const Anomaly& anomaly : result.anomalies) why += anomaly.sentence + "\n";
    EXPECT_EQ(name_of(result.verdict), "pass") << why << result.output;
  }
}

INSTANTIATE_TEST_SUITE_P(Planted, Legal, testing::ValuesIn(kLegal),
                         [](const auto& test) { return std::string(test.param); });

TEST(Planted, EveryScenarioCatchesAFault) {
  for (const Scenario& scenario : scenarios()) {
    EXPECT_GT(std::ranges::count(kPlanted, scenario.name, &Planted::scenario), 0) << scenario.name;
  }
}

TEST(Planted, EveryQuirkIsTried) {
  for (const std::string_view quirk : kQuirks) {
    EXPECT_GT(
        std::ranges::count(kPlanted, quirk, &Planted::fault) + std::ranges::count(kLegal, quirk), 0)
        << quirk;
  }
}

}  // namespace
}  // namespace feedline::conformance
