#include "checker/norm.h"

#include <algorithm>

#include "checker/intent.h"

namespace feedline::conformance {
namespace {

/// The most rows that a run's ranks and workers may rightly drop or add at the end of an epoch.
std::int64_t tails(const Contents& epoch, const JobRun& run) {
  const std::int64_t streams = std::ssize(run.ranks) * std::max(run.workload().workers, 1);
  return streams * epoch.batch - (epoch.is_packed || epoch.batch == 0 ? 0 : 1);
}

}  // namespace

Contents::Contents(std::span<const Taken> steps) {
  for (const Taken& step : steps) {
    samples.insert(samples.end(), step.ids.begin(), step.ids.end());
    batch = std::max(batch, std::ssize(step.ids));
    is_packed |= step.is_packed;
  }
  rows = std::ssize(samples);
  batches_are_full = rows == batch * std::ssize(steps);
  std::ranges::sort(samples);
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
}

Norm::Norm(const JobRun& saved, std::span<const Stretch> wholes, const Stretch* later)
    : saved_(saved) {
  const Workload& workload = saved.workload();
  const auto widen = [](std::optional<std::int64_t>& most, std::int64_t value) {
    most = std::max(most.value_or(value), value);
  };
  for (const Stretch& whole : wholes) {
    TakenSteps steps = read_steps({&whole, 1});
    const Contents epoch(steps);
    least_rows_ = std::min(least_rows_.value_or(epoch.rows), epoch.rows);
    widen(most_rows_, epoch.rows);
    widen(most_repeats_, epoch.repeats());
    // How many rows each worker drops from a stream depends on the shards that it gets.
    is_steady_ = !epoch.is_packed && least_rows_ == most_rows_ &&
                 (!epoch.batches_are_full || epoch.rows == workload.size ||
                  whole.outline().length == whole.outline().steps);
    if (example_.empty()) example_ = std::move(steps);
  }
  if (workload.intent.mixture) {
    // It ends when a source runs out, which is a matter of chance.
    if (least_rows_) *least_rows_ /= 2;
    most_rows_.reset();
  } else if (wholes.empty()) {
    if (workload.size > 0 && owes_each_sample(workload.intent)) {
      least_rows_ = most_rows_ = workload.size;
    }
    if (later == nullptr) return;
    example_ = read_steps({later, 1});
    const std::int64_t rows = Contents(example_).rows;
    least_rows_ = std::min(least_rows_.value_or(rows), rows);
    if (most_rows_) widen(most_rows_, rows);
  }
}

std::int64_t Norm::excess_repeats(const Contents& epoch, const JobRun& run,
                                  std::int64_t in_last_steps) const {
  const bool by_content = run.workload().identity == Identity::kContent;
  // The data may hold any number of equal rows.
  if (by_content && !is_measured()) return 0;
  const std::int64_t excess = epoch.repeats() - most_repeats_.value_or(0);
  std::int64_t excused = 0;
  if (!is_measured() || !is_like(run)) excused = in_last_steps + std::ssize(run.ranks) - 1;
  // Which repeats are dropped with the tail, or are cut in two by packing, depends on the order.
  if (most_repeats_ > 0 && (by_content || epoch.is_packed || !is_steady_)) {
    excused += std::max(tails(epoch, run), epoch.is_packed ? *most_repeats_ : 0);
  }
  return excess > excused ? excess : 0;
}

std::int64_t Norm::excess_rows(const Contents& epoch, const JobRun& run) const {
  const std::int64_t excess = epoch.rows - most_rows_.value_or(epoch.rows);
  // The saved run may have dropped a tail that this one keeps.
  const std::int64_t excused = std::max(tails(epoch, run), tails(epoch, saved_));
  return excess > (is_steady_ && is_like(run) ? 0 : excused) ? excess : 0;
}

std::int64_t Norm::shortfall(const Contents& epoch, const JobRun& run) const {
  const std::int64_t lacking = least_rows_.value_or(0) - epoch.rows;
  std::int64_t excused = tails(epoch, run);
  if (!epoch.batches_are_full && !epoch.is_packed) {
    // It drops no tail, but may even out its ranks, and need not pad as the saved run did.
    excused = std::min(excused, std::ssize(run.ranks) - 1 + most_repeats_.value_or(0));
  }
  if (is_steady_ && is_like(run)) excused = 0;
  return lacking > excused ? lacking : 0;
}

std::string Norm::name_missing(const Contents& epoch, Witness& witness) const {
  if (saved_.workload().identity == Identity::kContent) return "";
  for (const Taken& step : example_) {
    Ids missing;
    for (const Id id : step.ids) {
      if (!std::ranges::binary_search(epoch.samples, id)) missing.push_back(id);
    }
    if (missing.empty()) continue;
    witness.ids = step.witness(0, missing).ids;
    return ", without " + step.spell(missing);
  }
  return "";
}

}  // namespace feedline::conformance
