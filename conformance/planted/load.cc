#include "planted/load.h"

#include <algorithm>
#include <random>
#include <utility>

#include "history/mishap.h"
#include "planted/quirk.h"

namespace feedline::conformance {
namespace {

Position position_of(const Workload& workload, const Request& at, std::int64_t row) {
  const std::int64_t epoch = has("epoch_never_told") ? 0 : at.epoch.value_or(0);
  std::int64_t step = at.step.value_or(0);
  if (has("step_runs_on")) step += epoch * (workload.size / workload.batch_size);
  if (workload.source == SourceKind::kSample) {
    return {step * workload.batch_size + row, row, step, epoch};
  }
  return {-1, -1, step, workload.source == SourceKind::kBatch ? epoch : -1};
}

void draw(const Workload& workload, const Request& at, Batch& batch) {
  // Global, so that a fork copies it.
  static std::mt19937_64 generator;
  std::seed_seq key{has("unseeded_draws") ? std::random_device{}() : workload.seed,
                    std::int64_t{has("same_draws_on_each_rank") ? 0 : workload.rank},
                    has("same_draws_each_epoch") ? 0 : at.epoch.value_or(0), at.step.value_or(0)};
  if (!has("cloned_generators")) generator.seed(key);
  batch.draws.resize(batch.ids.size());
  const auto number = [] { return static_cast<std::int64_t>(generator() >> 16); };
  for (std::size_t row = 0; auto& numbers : batch.draws) {
    if (workload.rank_invariant && !has("draws_follow_ranks")) {
      generator.seed(at.epoch.value_or(0) * workload.size + batch.ids[row++]);
    }
    numbers = {number()};
    if (draws_pairs(workload))
      numbers.push_back(has("draws_for_each_input") ? number() : numbers[0]);
  }
}

/// Triggers the workload's mishap, if any. A row that is skipped becomes filler.
void call_source(const Workload& workload, Batch& batch, std::vector<std::string>& skipped) {
  for (std::size_t row = 0; row < batch.ids.size(); ++row) {
    try {
      const Mishap mishap = suffer_mishap(workload, batch.ids[row]);
      if (mishap != Mishap::kNone && mishap != Mishap::kDelay && !has("checks_nothing")) {
        throw std::invalid_argument("a sample changed its rank or type, or is on a GPU");
      }
    } catch (const SourceFailure& error) {
      if (!workload.skip_bad || has("cannot_skip")) throw;
      if (!has("skips_silently")) skipped.emplace_back(error.what());
      batch.valid.resize(batch.ids.size(), true);
      batch.valid[row] = false;
      batch.ids[row] = 0;
    }
  }
}

Output collate(const Workload& workload, std::size_t index, Ids ids, std::int64_t epoch) {
  Field field = workload.fields[index];
  if (has("stretches_ragged") && std::exchange(field.ragged, false)) field.shape[0] += 2;
  if (has("fields_drift") && index > 0) std::ranges::sort(ids);
  if (has("rewinds_only_the_shorter") && index == 0) {
    for (Id& id : ids) id = (id + epoch * workload.size) % (workload.size + workload.longer_by);
  }
  Output output{std::string(name_of(field.dtype))};
  if (index < workload.layouts.size() && !has("drops_layout"))
    output.layout = workload.layouts[index];
  for (const Id id : ids) {
    Payload payload(field, id);
    if (has("outputs_share_memory") && workload.pairing == Pairing::kOutputs && index > 0) {
      for (std::byte& byte : payload.bytes) byte = ~byte;
    }
    output.shapes.push_back(payload.shape);
    output.checksums.push_back(checksum(payload.bytes.data(), payload.bytes.size()));
  }
  return output;
}

void fill(const Workload& workload, const Request& at, Batch& batch) {
  Ids& ids = batch.ids;
  if (has("workers_reorder_rows") && workload.workers > 0) std::ranges::reverse(ids);
  // By the time the rows are copied, the source's one array holds the last of them.
  if (has("copies_late") && workload.recycle) std::ranges::fill(ids, Id{ids.back()});
  if (has("squeezes_column") && workload.stacked && workload.fields[0].shape == Extents{1}) {
    ids.resize(1);
  }
  for (std::size_t field = 0; field < workload.fields.size(); ++field) {
    batch.outputs.push_back(collate(workload, field, ids, at.epoch.value_or(0)));
  }
  for (std::int64_t row = 0; workload.echo && row < std::ssize(ids); ++row) {
    batch.positions.push_back(position_of(workload, at, row));
  }
  if (workload.draws != Draws::kNone) draw(workload, at, batch);
}

}  // namespace

Reply load(const Workload& workload, const Event& task) {
  Reply reply = task.reply;
  try {
    for (Batch& batch : reply.batches) {
      call_source(workload, batch, reply.skipped);
      fill(workload, task.request, batch);
    }
  } catch (const SourceFailure& error) {
    return failure(has("errors_lose_type") ? "Exception" : "SourceFailure",
                   has("errors_name_nothing") ? "a read failed" : error.what());
  } catch (const std::invalid_argument& error) {
    return failure("RuntimeError", error.what());
  }
  return reply;
}

Reply failure(std::string type, std::string message) {
  return {.outcome = Outcome::kError, .type = std::move(type), .message = std::move(message)};
}

}  // namespace feedline::conformance
