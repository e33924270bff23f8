#include "planted/model_loader.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "planted/gather.h"
#include "planted/load.h"
#include "planted/quirk.h"

namespace feedline::conformance {
namespace {

Reply refusal_of(const Workload& workload) {
  if (workload.workers > 0 && workload.source == SourceKind::kNullary) {
    return failure("TypeError", "a parallel function must accept exactly one argument");
  }
  if (workload.workers > 0 && !is_indexed(workload) && !workload.batched) {
    return failure("TypeError", "a parallel iterable must be run in a batch mode");
  }
  if (!workload.layouts.empty() && workload.layouts[0].size() != workload.fields[0].shape.size()) {
    return failure("RuntimeError", "the layout cannot describe the samples");
  }
  if (workload.pairing == Pairing::kReaders && workload.longer_by > 0) {
    return failure("ValueError", fmt::format("the readers have {} and {} samples",
                                             workload.size + workload.longer_by, workload.size));
  }
  return {};
}

Reply refused_fork() {
  return failure("RuntimeError",
                 "Cannot fork a process when the CUDA has been initialized in the process.");
}

}  // namespace

ModelLoader::ModelLoader(Workload workload, bool& cuda)
    : workload_(std::move(workload)), cuda_(cuda), plan_(plan_epoch(workload_, 0, false)) {}

Reply ModelLoader::answer(const Request& request) {
  Reply reply;
  switch (request.call) {
    case Call::kOpen:
      return has("checks_nothing") ? Reply{} : refusal_of(workload_);
    case Call::kStartWorkers:
    case Call::kBuild:
      reply = start_workers();
      cuda_ |= workload_.on_gpu;
      break;
    case Call::kNext:
      return next();
    case Call::kPeek:
      return peek();
    case Call::kReset:
    case Call::kAbandon:
    case Call::kSetEpoch:
      start_epoch(request);
      break;
    case Call::kLength:
      return {.length = length_of(workload_, epoch_, after_break_)};
    case Call::kSave:
      return save();
    case Call::kRestore:
      return restore(request.saved);
    case Call::kRehash:
      for (const auto& batch : held_) reply.held.push_back(*batch);
      break;
    case Call::kSkipped:
      return {.skipped = skipped_};
    case Call::kGather:
      return {.gathered = gather_ids(workload_)};
    case Call::kPool:
    case Call::kStopWorkers:
      reply.started = pool_.has_value();
      if (pool_) reply.workers = pool_->pids();
      if (request.call == Call::kStopWorkers) pool_.reset();
      break;
    default:
      // "close" names no workers, so that the runner has to find any that are left for itself.
      break;
  }
  return reply;
}

Reply ModelLoader::start_workers() {
  if (workload_.workers == 0 || (pool_ && !has("checks_cuda_late"))) return {};
  // The model always forks its workers, and only pretends to spawn them.
  if (cuda_ && workload_.start == Start::kFork && !has("forks_after_cuda")) return refused_fork();
  const int workers = is_indexed(workload_) ? workload_.workers : 1;
  if (!pool_) pool_.emplace(workload_, workers + (has("spare_worker") ? 1 : 0));
  return {};
}

Reply ModelLoader::next() {
  const bool endless =
      (workload_.cycle == Cycle::kQuiet && restarts() && !has("quiet_cycle_stops")) ||
      (workload_.epoch_end == EpochEnd::kUntold && has("endless_if_untold"));
  if (endless && step_ == std::ssize(plan_)) seek(epoch_, 0);
  if (Reply started = start_workers(); started.outcome != Outcome::kOk) return started;
  if (step_ >= std::ssize(plan_)) return {.outcome = Outcome::kStop};

  Reply reply = fetch();
  if (reply.outcome == Outcome::kError && has("swallows_errors")) return next();
  std::ranges::copy(std::exchange(reply.skipped, {}), std::back_inserter(skipped_));
  for (const Batch& batch : reply.batches) keep(batch);
  return reply;
}

Reply ModelLoader::fetch() {
  const std::int64_t steps = std::ssize(plan_);
  if (has("errors_overtake") && step_ + 1 < steps) {
    if (Reply ahead = load(workload_, task(step_ + 1)); ahead.outcome == Outcome::kError) {
      return ahead;
    }
  }
  if (!pool_) return load(workload_, task(step_++));

  const auto prefetch = [&] {
    for (auto step = step_ + static_cast<std::int64_t>(pool_->pending());
         step < steps && pool_->has_room(); ++step) {
      pool_->submit(task(step));
    }
  };
  prefetch();
  const bool all_submitted = step_ + static_cast<std::int64_t>(pool_->pending()) == steps;
  if (has("end_overtakes_work") && all_submitted && !pool_->has_result()) {
    step_ = steps;
    return {.outcome = Outcome::kStop};
  }
  Reply reply = pool_->collect();
  ++step_;
  if (!has("end_overtakes_work")) prefetch();
  return reply;
}

Reply ModelLoader::peek() {
  Reply reply = next();
  reply.batches.clear();
  if (!has("goes_on_after_break")) seek(has("peek_uses_epoch") ? epoch_ + 1 : epoch_, 0);
  return reply;
}

void ModelLoader::keep(const Batch& batch) {
  constexpr std::size_t kRing = 3;
  constexpr std::size_t kCached = 40;
  if (has("keeps_every_batch") || (has("warms_cache") && cache_.size() < kCached)) {
    cache_.emplace_back(workload_.fields[0], 0);
  }
  if (!workload_.hold) return;
  const bool reuses = has("ring_of_buffers") && held_.size() >= kRing;
  held_.push_back(reuses ? held_[held_.size() - kRing] : std::make_shared<Batch>());
  *held_.back() = batch;
  if (has("descriptor_per_batch")) std::ignore = dup(STDIN_FILENO);
}

void ModelLoader::start_epoch(const Request& request) {
  if (has("goes_on_after_break") && request.call == Call::kAbandon) return;
  if (has("ignores_early_reset") && step_ < std::ssize(plan_)) return;
  const bool rewinds = is_indexed(workload_) || workload_.source == SourceKind::kFiles ||
                       ((workload_.cycle == Cycle::kRaise || workload_.defaults) && restarts());
  if (!rewinds || has("never_rewinds")) return;
  after_break_ = request.call == Call::kAbandon;
  if (has("fresh_workers_each_epoch")) pool_.reset();
  seek(has("counts_epochs_itself") ? epoch_ + 1 : request.epoch.value_or(0),
       has("state_applied_each_epoch") ? restored_step_.value_or(0) : 0);
}

Reply ModelLoader::save() const {
  std::int64_t step = step_;
  if (workload_.elastic) step = consumed_ + step_ * rows_in_a_step();
  if (has("state_counts_steps") && workload_.elastic) step /= rows_in_a_step();
  if (has("state_counts_own_rows") && workload_.elastic) step /= workload_.ranks;
  if (has("state_counts_prefetch") && pool_) step += static_cast<std::int64_t>(pool_->pending());
  if (has("state_stops_advancing")) step = restored_step_.value_or(step);
  if (has("state_lacks_step") || (has("end_read_as_start") && step == std::ssize(plan_))) step = 0;
  return {.state =
              fmt::format("{} {} {}", has("state_lacks_epoch") ? 0 : epoch_, step, workload_.seed)};
}

Reply ModelLoader::restore(const std::string& state) {
  std::int64_t epoch = 0;
  std::int64_t step = 0;
  std::int64_t seed = 0;
  std::istringstream(state) >> epoch >> step >> seed;
  if (has("refuses_other_seed") && seed != workload_.seed) {
    return failure("ValueError", "the state was saved with another seed");
  }
  if (!has("state_lacks_seed")) workload_.seed = seed;
  if (workload_.elastic) {
    seek(epoch, 0, has("state_counts_steps") ? step * rows_in_a_step() : step);
    return {};
  }
  seek(epoch, has("set_epoch_undoes_restore") && workload_.sets_epoch ? 0 : step);
  restored_step_ = step;
  return {};
}

void ModelLoader::seek(std::int64_t epoch, std::int64_t step, std::int64_t consumed) {
  while (pool_ && pool_->pending() > 0) pool_->collect();
  plan_ = plan_epoch(workload_, epoch, after_break_, consumed);
  consumed_ = consumed;
  epoch_ = epoch;
  step_ = step;
}

Event ModelLoader::task(std::int64_t step) const {
  return {{.call = Call::kNext, .epoch = epoch_, .step = step}, {.batches = plan_[step]}};
}

bool ModelLoader::restarts() const {
  return conformance::restarts(workload_) || has("rewinds_one_shot");
}

}  // namespace feedline::conformance
