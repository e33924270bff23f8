#include "native/engine_loader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "feedline/gather.h"
#include "feedline/gpu.h"
#include "history/mishap.h"

namespace feedline::conformance {
namespace {

/// The ranks can run one after another, because they share nothing but their results.
Ids gather_ids(const Workload& workload) {
  const Task predict = [&](Id id) {
    suffer_mishap(workload, id);
    return std::to_string(id);
  };
  GatherOptions options{.size = workload.size,
                        .ranks = workload.ranks,
                        .workers = static_cast<std::size_t>(workload.workers)};
  Ids ids;
  for (; options.rank < options.ranks; ++options.rank) {
    for (const std::string& result : gather(options, [&](std::size_t) { return Task(predict); })) {
      ids.push_back(std::stoll(result));
    }
  }
  return ids;
}

/// On a GPU only a copy is inverted, as the testee has no kernel of its own.
void invert_and_drop_last(std::vector<Tensor>& outputs) {
  const Tensor last = to_host(outputs.back());
  for (std::uint8_t& value : last.values<std::uint8_t>()) value = ~value;
  outputs.pop_back();
}

/// Merges two pipelines' parts into one, with the first's ids and the second's bytes.
void join_parts(Step& step) {
  step[0].outputs[1] = step.at(1).outputs[1];
  step.pop_back();
}

}  // namespace

EngineLoader::EngineLoader(const Workload& workload)
    : workload_(workload),
      pipelines_(
          make_pipelines(workload, [this](const std::string& text) { warnings_.push_back(text); })),
      iterator_(make_iterator(workload, pipelines_)) {}

Reply EngineLoader::answer(const Request& request) {
  Reply reply = dispatch(request);
  reply.warnings = std::exchange(warnings_, {});
  return reply;
}

Reply EngineLoader::dispatch(const Request& request) {
  Pipeline& pipeline = *pipelines_[0];
  const std::int64_t epoch = request.epoch.value_or(0);
  Reply reply;
  switch (request.call) {
    case Call::kOpen:
      break;
    case Call::kStartWorkers:
      pipeline.start_workers();
      break;
    case Call::kBuild:
      pipeline.build();
      break;
    case Call::kNext:
      return next();
    case Call::kPeek:
      iterator_->reset();
      iterator_->next();
      iterator_->reset();
      break;
    case Call::kReset:
      iterator_ ? iterator_->reset() : pipeline.reset();
      break;
    case Call::kAbandon:
      iterator_ ? iterator_->reset() : pipeline.set_epoch(epoch);
      break;
    case Call::kSetEpoch:
      iterator_ ? iterator_->set_epoch(epoch) : pipeline.set_epoch(epoch);
      break;
    case Call::kLength:
      if (iterator_) reply.length = iterator_->steps();
      break;
    case Call::kSave:
      reply.state = iterator_ ? iterator_->checkpoints()[0] : pipeline.checkpoint();
      break;
    case Call::kRestore:
      iterator_ ? iterator_->restore({request.saved}) : pipeline.restore(request.saved);
      if (workload_.sets_epoch) {
        iterator_->set_epoch(epoch);
        iterator_->reset();
      }
      break;
    case Call::kRehash:
      for (const Given& given : held_) {
        std::ranges::move(describe(workload_, given), std::back_inserter(reply.held));
      }
      break;
    case Call::kSkipped:
      for (const SkippedSample& skipped : pipeline.skipped())
        reply.skipped.push_back(skipped.sample);
      break;
    case Call::kGather:
      return {.gathered = gather_ids(workload_)};
    default:
      reply.workers = pipeline.worker_pids();
      if (request.call == Call::kPool) reply.started = !reply.workers.empty();
      if (request.call == Call::kStopWorkers) pipeline.stop_workers();
  }
  return reply;
}

Reply EngineLoader::next() {
  using Maybe = std::optional<Given>;
  Maybe given = iterator_ ? Maybe(iterator_->next()) : Maybe(pipelines_[0]->run());
  if (!given) return {.outcome = Outcome::kStop};
  if (workload_.pairing == Pairing::kOutputs)
    invert_and_drop_last(std::get<Step>(*given)[0].outputs);
  if (workload_.pairing == Pairing::kPipelines) join_parts(std::get<Step>(*given));
  if (workload_.hold) held_.push_back(*given);
  return {.batches = describe(workload_, *given)};
}

}  // namespace feedline::conformance
