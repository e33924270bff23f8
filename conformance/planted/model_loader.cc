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

using enum Quirk;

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
      return has(kChecksNothing) ? Reply{} : refusal_of(workload_);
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
  if (workload_.workers == 0 || (pool_ && !has(kChecksCudaLate))) return {};
  // It always forks, and only pretends to spawn.
  if (cuda_ && workload_.start == Start::kFork && !has(kForksAfterCuda)) return refused_fork();
  const int workers = is_indexed(workload_) ? workload_.workers : 1;
  if (!pool_) pool_.emplace(workload_, workers + (has(kSpareWorker) ? 1 : 0));
  return {};
}

Reply ModelLoader::next() {
  const bool endless = (workload_.cycle == Cycle::kQuiet && restarts() && !has(kQuietCycleStops)) ||
                       (workload_.epoch_end == EpochEnd::kUntold && has(kEndlessIfUntold));
  if (endless && step_ == std::ssize(plan_)) seek(epoch_, 0);
  if (Reply started = start_workers(); started.outcome != Outcome::kOk) return started;
  if (step_ >= std::ssize(plan_)) return {.outcome = Outcome::kStop};

  Reply reply = fetch();
  if (reply.outcome == Outcome::kError && has(kSwallowsErrors)) return next();
  std::ranges::copy(std::exchange(reply.skipped, {}), std::back_inserter(skipped_));
  for (const Batch& batch : reply.batches) keep(batch);
  return reply;
}

Reply ModelLoader::fetch() {
  const std::int64_t steps = std::ssize(plan_);
  if (has(kErrorsOvertake) && step_ + 1 < steps) {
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
  if (has(kEndOvertakesWork) && all_submitted && !pool_->has_result()) {
    step_ = steps;
    return {.outcome = Outcome::kStop};
  }
  Reply reply = pool_->collect();
  ++step_;
  if (!has(kEndOvertakesWork)) prefetch();
  return reply;
}

Reply ModelLoader::peek() {
  Reply reply = next();
  reply.batches.clear();
  if (!has(kGoesOnAfterBreak)) seek(has(kPeekUsesEpoch) ? epoch_ + 1 : epoch_, 0);
  return reply;
}

void ModelLoader::keep(const Batch& batch) {
  constexpr std::size_t kRing = 3;
  constexpr std::size_t kCached = 40;
  if (has(kKeepsEveryBatch) || (has(kWarmsCache) && cache_.size() < kCached)) {
    cache_.emplace_back(workload_.fields[0], 0);
  }
  if (!workload_.hold) return;
  const bool reuses = has(kRingOfBuffers) && held_.size() >= kRing;
  held_.push_back(reuses ? held_[held_.size() - kRing] : std::make_shared<Batch>());
  *held_.back() = batch;
  if (has(kDescriptorPerBatch)) std::ignore = dup(STDIN_FILENO);
}

void ModelLoader::start_epoch(const Request& request) {
  if (has(kGoesOnAfterBreak) && request.call == Call::kAbandon) return;
  if (has(kIgnoresEarlyReset) && step_ < std::ssize(plan_)) return;
  const bool rewinds = is_indexed(workload_) || workload_.source == SourceKind::kFiles ||
                       ((workload_.cycle == Cycle::kRaise || workload_.defaults) && restarts());
  if (!rewinds || has(kNeverRewinds)) return;
  after_break_ = request.call == Call::kAbandon;
  if (has(kFreshWorkersEachEpoch)) pool_.reset();
  seek(has(kCountsEpochsItself) ? epoch_ + 1 : request.epoch.value_or(0),
       has(kStateAppliedEachEpoch) ? restored_step_.value_or(0) : 0);
}

Reply ModelLoader::save() const {
  std::int64_t step = step_;
  if (has(kStateCountsPrefetch) && pool_) step += static_cast<std::int64_t>(pool_->pending());
  if (has(kStateStopsAdvancing)) step = restored_step_.value_or(step);
  if (has(kStateLacksStep) || (has(kEndReadAsStart) && step == std::ssize(plan_))) step = 0;
  return {.state =
              fmt::format("{} {} {}", has(kStateLacksEpoch) ? 0 : epoch_, step, workload_.seed)};
}

Reply ModelLoader::restore(const std::string& state) {
  std::int64_t epoch = 0;
  std::int64_t step = 0;
  std::int64_t seed = 0;
  std::istringstream(state) >> epoch >> step >> seed;
  if (has(kRefusesOtherSeed) && seed != workload_.seed) {
    return failure("ValueError", "the state was saved with another seed");
  }
  if (!has(kStateLacksSeed)) workload_.seed = seed;
  seek(epoch, has(kSetEpochUndoesRestore) && workload_.sets_epoch ? 0 : step);
  restored_step_ = step;
  return {};
}

void ModelLoader::seek(std::int64_t epoch, std::int64_t step) {
  while (pool_ && pool_->pending() > 0) pool_->collect();
  plan_ = plan_epoch(workload_, epoch, after_break_);
  epoch_ = epoch;
  step_ = step;
}

Event ModelLoader::task(std::int64_t step) const {
  return {{.call = Call::kNext, .epoch = epoch_, .step = step}, {.batches = plan_[step]}};
}

bool ModelLoader::restarts() const {
  return conformance::restarts(workload_) || has(kRewindsOneShot);
}

}  // namespace feedline::conformance
