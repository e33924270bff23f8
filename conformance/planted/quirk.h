#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

// The planted testee is a small model loader that passes every scenario. Each quirk changes one
// thing in it, to show that the suite catches a fault or accepts a loader that is merely unusual.
namespace feedline::conformance {

inline constexpr auto kQuirks = std::to_array<std::string_view>({
    "none",

    // Faults in the order and the sharding.
    "wraps_around",
    "frozen_shuffle",
    "constant_seed",
    "unseeded_shuffle",
    "seed_per_rank",
    "checkpoints_reseed",
    "small_shuffle_buffer",
    "sixteen_bit_indices",
    "no_sharding",
    "shards_twice",
    "uneven_shards",
    "reader_runs_on",
    "padding_unmarked",
    "trims_to_empty",
    "tail_per_worker",
    "pads_with_the_first",
    "drifts_into_padding",
    "counts_from_one",
    "cuts_the_last_shard",
    "drops_tail",
    "overlooks_files",

    // Faults in epochs and their ends.
    "length_ignores_tail",
    "quiet_cycle_stops",
    "never_rewinds",
    "rewinds_one_shot",
    "rewinds_only_the_shorter",
    "goes_on_after_break",
    "counts_epochs_itself",
    "ignores_early_reset",
    "peek_uses_epoch",
    "endless_if_untold",
    "spare_step_in_odd_epochs",

    // Faults in making a batch.
    "epoch_never_told",
    "step_runs_on",
    "drops_layout",
    "stretches_ragged",
    "copies_late",
    "fields_drift",
    "squeezes_column",
    "ring_of_buffers",
    "workers_reorder_rows",
    "cloned_generators",
    "same_draws_each_epoch",
    "unseeded_draws",
    "same_draws_on_each_rank",
    "draws_for_each_input",
    "outputs_share_memory",

    // Faults in checkpoints.
    "state_lacks_step",
    "state_lacks_epoch",
    "state_counts_prefetch",
    "end_read_as_start",
    "state_stops_advancing",
    "state_applied_each_epoch",
    "state_lacks_seed",
    "set_epoch_undoes_restore",

    // Faults in the order of a whole job.
    "order_follows_ranks",
    "draws_follow_ranks",
    "state_counts_own_rows",
    "state_counts_steps",
    "draws_with_replacement",
    "remainders_never_rotate",
    "mixes_at_random",
    "sources_restart_each_epoch",

    // Faults in errors.
    "swallows_errors",
    "errors_overtake",
    "errors_lose_type",
    "errors_name_nothing",
    "checks_nothing",
    "cannot_skip",
    "skips_silently",
    "gather_drops_remainder",
    "gather_keeps_padding",
    "gather_joins_strides",
    "forks_after_cuda",
    "checks_cuda_late",

    // Faults in workers and resources.
    "spare_worker",
    "end_overtakes_work",
    "waits_for_the_dead",
    "death_ends_epoch",
    "dies_with_worker",
    "only_asks_workers_to_end",
    "no_teardown",
    "no_parent_watch",
    "named_shared_memory",
    "leaks_sockets",
    "descriptor_per_batch",
    "keeps_every_batch",

    // Odd, but legal.
    "strided_shards",
    "short_last_batch",
    "shares_last_rows",
    "refuses_other_seed",
    "filler_first",
    "backwards",
    "fresh_workers_each_epoch",
    "keeps_helper",
    "warms_cache",
    "talkative",
});

/// A quirk's name, checked at compile time: a name that is not in kQuirks does not compile.
struct Quirk {
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval Quirk(const char* text) : name(text) {
    if (std::ranges::count(kQuirks, name) == 0) throw std::invalid_argument("no such quirk");
  }
  std::string_view name;
};

/// This process's one quirk, set before the first loader is made.
inline std::string_view planted_quirk = "none";

inline bool has(Quirk quirk) { return planted_quirk == quirk.name; }

}  // namespace feedline::conformance
