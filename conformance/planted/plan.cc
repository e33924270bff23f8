#include "planted/plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "checker/reader_model.h"
#include "planted/quirk.h"
#include "planted/sequence.h"

namespace feedline::conformance {
namespace {

std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

Ids order_of(const Workload& workload, std::int64_t epoch, int rank) {
  Ids order(workload.size);
  std::iota(order.begin(), order.end(), has("counts_from_one") ? 1 : 0);
  if (has("backwards") && workload.exact) std::ranges::reverse(order);
  if (!workload.shuffle) return order;

  std::int64_t seed = has("constant_seed") ? 0 : workload.seed;
  if (has("unseeded_shuffle")) seed = std::random_device{}();
  if (has("seed_per_rank")) seed += rank;
  if (has("checkpoints_reseed") && workload.resumable) ++seed;
  std::seed_seq key{seed, has("frozen_shuffle") ? 0 : epoch};
  std::mt19937 random(key);
  const std::int64_t window = has("small_shuffle_buffer") ? 100 : workload.size;
  for (std::int64_t first = 0; first < workload.size; first += window) {
    std::shuffle(order.begin() + first, order.begin() + std::min(first + window, workload.size),
                 random);
  }
  if (has("sixteen_bit_indices")) {
    for (Id& id : order) id &= 0xffff;
  }
  return order;
}

Ids slice(const Ids& ids, std::int64_t first, std::int64_t count) {
  const std::int64_t size = std::ssize(ids);
  return {ids.begin() + std::min(first, size), ids.begin() + std::min(first + count, size)};
}

Ids shard_of(const Ids& ids, int shard, int shards) {
  const std::int64_t size = std::ssize(ids);
  if (!has("strided_shards")) {
    const std::int64_t first = size * shard / shards;
    return slice(ids, first, size * (shard + 1) / shards - first);
  }
  Ids taken;
  for (std::int64_t i = shard; i < size; i += shards) taken.push_back(ids[i]);
  return taken;
}

Plan plan_source(const Workload& workload, std::int64_t epoch) {
  const Ids order = order_of(workload, epoch, 0);
  Plan plan;
  for (std::int64_t first = 0; first < workload.size;) {
    const std::int64_t length = batch_length(workload, std::ssize(plan));
    Ids ids = slice(order, first, length);
    first += length;
    if (has("wraps_around")) ids.resize(length, order[0]);
    const bool keeps_tail = gives_batches(workload) || (workload.defaults && !has("drops_tail"));
    if (std::ssize(ids) == length || keeps_tail) plan.push_back({{.ids = ids}});
  }
  return plan;
}

Batch masked_batch(const Ids& ids, Id filler, std::int64_t rows) {
  const bool cuts = has("short_last_batch") || has("shares_last_rows");
  if (has("trims_to_empty") || (cuts && !ids.empty())) return {.ids = ids};
  Batch batch{.ids = ids, .valid = std::vector(ids.size(), true)};
  batch.ids.resize(rows, filler);
  batch.valid.resize(rows, false);
  if (has("padding_unmarked")) batch.valid.clear();
  if (has("filler_first")) {
    std::ranges::reverse(batch.ids);
    std::reverse(batch.valid.begin(), batch.valid.end());
  }
  return batch;
}

Plan plan_exact(const Workload& workload, std::int64_t epoch) {
  const std::int64_t rows = workload.batch_size;
  Ids mine = order_of(workload, epoch, workload.rank);
  const int ranks = has("no_sharding") ? 1 : workload.ranks;
  std::int64_t steps = ceil_div(ceil_div(workload.size, ranks), rows);
  if (has("reader_runs_on")) {
    // Read a whole number of batches, starting wherever the previous epoch ended.
    const std::int64_t first = workload.size * workload.rank / ranks + epoch * steps * rows;
    std::rotate(mine.begin(), mine.begin() + first % workload.size, mine.end());
    mine = slice(mine, 0, steps * rows);
  } else {
    mine = shard_of(mine, workload.rank % ranks, ranks);
  }
  if (has("shards_twice")) mine = shard_of(mine, workload.rank, ranks);
  if (has("overlooks_files") && workload.filing != Filing::kList) {
    std::erase_if(mine, [](Id id) { return id % 2 == 1; });
  }
  if (has("shards_twice") || has("uneven_shards")) steps = ceil_div(std::ssize(mine), rows);
  if (has("spare_step_in_odd_epochs")) steps += epoch % 2;

  Plan plan;
  if (has("tail_per_worker") && workload.workers > 0) {
    for (int worker = 0; worker < workload.workers; ++worker) {
      const Ids part = shard_of(mine, worker, workload.workers);
      for (std::int64_t first = 0; first < std::ssize(part); first += rows) {
        plan.push_back({{.ids = slice(part, first, rows)}});
      }
    }
    return plan;
  }
  for (std::int64_t step = 0, first = 0; step < steps; ++step) {
    const bool shares =
        has("shares_last_rows") && step + 2 == steps && std::ssize(mine) - first == rows;
    const std::int64_t count = shares ? ceil_div(rows, 2) : rows;
    plan.push_back({masked_batch(slice(mine, first, count), mine.back(), rows)});
    first += count;
  }
  return plan;
}

Plan plan_dealt(const Workload& workload, std::int64_t epoch, std::int64_t consumed) {
  Ids sequence = order_of(workload, epoch, 0);
  if (!workload.weights.empty()) sequence = weighted_sequence(workload, epoch);
  if (!workload.source_sizes.empty()) sequence = mixed_sequence(workload, epoch);
  const std::int64_t rows = workload.batch_size;
  Plan plan;
  for (; consumed < workload.size; consumed += rows * workload.ranks) {
    const Ids ids = slice(sequence, consumed + rows * workload.rank, rows);
    plan.push_back({masked_batch(ids, sequence.back(), rows)});
  }
  return plan;
}

/// Reuses the checker's ReaderModel. The engine's tests compare that model with a real reader.
ModelEpoch model_epoch(const Workload& workload, std::int64_t epoch, bool after_break) {
  ReaderModel model(workload);
  while (epoch-- > 0) model.next_epoch();
  if (after_break && !has("reader_runs_on")) model.abandon_epoch();
  return model.next_epoch();
}

Batch read_slots(const Workload& workload, const ModelBatch& slots, int shard) {
  Batch batch{.rank = shard, .pad = has("padding_unmarked") ? 0 : slots.pad};
  std::map<std::int64_t, Ids> orders;
  for (std::int64_t previous = -1; const auto [pass, position] : slots.rows) {
    Ids& order = orders[pass];
    if (order.empty()) order = order_of(workload, pass, shard);
    batch.ids.push_back(order[has("pads_with_the_first") && position == previous ? 0 : position]);
    previous = position;
  }
  batch.ids.resize(
      has("cuts_the_last_shard") ? workload.batch_size : std::ssize(batch.ids) + slots.pad,
      Id{batch.ids.back()});
  return batch;
}

Plan plan_reader(const Workload& workload, std::int64_t epoch, bool after_break) {
  // A reader that keeps the dropped batch of padding gives it as the next epoch.
  const bool drifted = has("drifts_into_padding") && epoch % 2 == 1;
  Plan plan;
  for (const auto& step : model_epoch(workload, drifted ? epoch - 1 : epoch, after_break).steps) {
    auto& batches = plan.emplace_back();
    for (const ModelBatch& slots : step) {
      Batch batch = read_slots(workload, slots, static_cast<int>(batches.size()));
      if (drifted) std::ranges::fill(batch.ids, Id{batch.ids.back()});
      batches.push_back(std::move(batch));
    }
  }
  // This fault keeps the other shards' padding, and cuts the surplus from the end of the step.
  if (has("cuts_the_last_shard")) plan.back().pop_back();
  return plan;
}

}  // namespace

Plan plan_epoch(const Workload& workload, std::int64_t epoch, bool after_break,
                std::int64_t consumed) {
  if (has_one_sequence(workload)) return plan_dealt(workload, epoch, consumed);
  if (workload.exact) return plan_exact(workload, epoch);
  if (workload.source == SourceKind::kFiles) return plan_reader(workload, epoch, after_break);
  return plan_source(workload, epoch);
}

std::int64_t length_of(const Workload& workload, std::int64_t epoch, bool after_break) {
  if (has("length_ignores_tail")) {
    return workload.size / (workload.shards * workload.ranks * workload.batch_size);
  }
  if (workload.source == SourceKind::kFiles)
    return model_epoch(workload, epoch, after_break).length;
  return std::ssize(plan_epoch(workload, epoch, after_break));
}

}  // namespace feedline::conformance
