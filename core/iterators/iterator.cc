#include "feedline/iterator.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/fail.h"
#include "executor/engine.h"
#include "iterators/epoch_plan.h"

namespace feedline {
namespace {

using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

void require(bool condition, std::string_view message) {
  if (!condition) fail<ErrorKind::kAssertion>("{}", message);
}

void validate(const Pipelines& pipelines, const IteratorOptions& options) {
  require(!pipelines.empty(), "an iterator needs at least one pipeline");
  for (const auto& pipeline : pipelines) {
    require(pipeline->batch_size() == pipelines[0]->batch_size(),
            "all pipelines of an iterator must have the same batch size");
    require(std::ranges::count(pipelines, pipeline) == 1, "a pipeline is listed twice");
  }
  require(options.size != 0, "`size` cannot be 0");
  if (options.reader_name.empty()) {
    require(options.size > 0 || pipelines.size() == 1,
            "with several pipelines, give `reader_name` or `size`");
  } else {
    require(options.size < 0 && !options.last_batch_padded,
            "`reader_name` takes the place of `size` and `last_batch_padded`; leave them out");
  }
}

bool has_padded_shards(const std::shared_ptr<Pipeline>& pipeline) {
  return std::ranges::any_of(pipeline->readers(), [](const auto& reader) {
    return reader.second.pad_last_batch && reader.second.number_of_shards > 1;
  });
}

}  // namespace

class Iterator::Impl {
 public:
  Impl(Pipelines pipelines, IteratorOptions options)
      : pipelines_(std::move(pipelines)), options_(std::move(options)) {
    validate(pipelines_, options_);
    // All before any build, which may initialise CUDA and so forbid forking.
    for (const auto& pipeline : pipelines_) pipeline->start_workers();
    const Turns turns = take_turns();
    std::vector<ReaderMeta> readers;
    for (const auto& pipeline : pipelines_) {
      streams_.push_back(&pipeline->impl_->drive(Pipeline::Impl::Driver::kIterator));
      if (!options_.reader_name.empty()) readers.push_back(pipeline->reader(options_.reader_name));
    }
    plan_ = plan_epochs(options_, batch_size(), pipelines_.size(), std::move(readers));

    if (options_.policy == LastBatchPolicy::kPartial && options_.size > 0 &&
        pipelines_.size() > 1 && std::ranges::any_of(pipelines_, has_padded_shards)) {
      pipelines_[0]->impl_->warn(
          "PARTIAL with `size` over padded shards keeps padding and loses samples; give "
          "`reader_name` instead of `size`");
    }
    if (options_.prepare_first_batch && !peek_all()) {
      fail("the pipeline has no data: its source ended before the first batch");
    }
  }

  std::optional<Step> next() {
    const Turns turns = take_turns();
    if (!ended_ && step_ != plan_->steps()) {
      if (const auto batches = peek_all()) {
        Step step = assemble(*batches);
        pop_all();
        return step;
      }
    }
    ended_ = true;
    if (options_.auto_reset) start_next_epoch();
    return std::nullopt;
  }

  void reset() {
    const Turns turns = take_turns();
    const bool delivered =
        plan_->steps() < 0 ? streams_[0]->epoch_delivered() : step_ > 0 && step_ >= plan_->steps();
    if (ended_ || delivered) start_next_epoch();
  }

  const EpochPlan& plan() const { return *plan_; }

 private:
  using Turns = std::deque<Pipeline::Impl::Turn>;
  using Batches = std::vector<const Outputs*>;

  Turns take_turns() const {
    Turns turns;
    for (const auto& pipeline : pipelines_) turns.emplace_back(*pipeline->impl_);
    return turns;
  }

  std::int64_t batch_size() const { return pipelines_[0]->batch_size(); }

  /// Takes nothing, so that one pipeline's error or stop costs the others no batch.
  std::optional<Batches> peek_all() {
    for (Prefetcher* stream : streams_) stream->fill();
    Batches batches;
    for (Prefetcher* stream : streams_) {
      batches.push_back(stream->peek());
      if (batches.back() == nullptr) return std::nullopt;
    }
    return batches;
  }

  void pop_all() {
    for (Prefetcher* stream : streams_) stream->pop();
    ++step_;
  }

  Step assemble(const Batches& batches) const {
    Step step;
    for (std::size_t i = 0; i < batches.size(); ++i) {
      const auto rows = static_cast<std::int64_t>(batches[i]->front().size());
      if (options_.size > 0 && rows != batch_size()) {
        fail<ErrorKind::kAssertion>(
            "with `size`, every batch must be full, but one has {} of {} samples; leave `size` out "
            "to let the source end the epoch",
            rows, batch_size());
      }
      StepPart part{.pad = plan_->surplus(step_, i)};
      const std::int64_t kept = options_.trim ? rows - part.pad : rows;
      if (kept == 0 && options_.size > 0) continue;
      for (const Batch& batch : *batches[i]) {
        try {
          part.outputs.push_back(batch.as_tensor().first_rows(static_cast<std::size_t>(kept)));
        } catch (const Error& error) {
          fail("output {} of the pipeline: {}", part.outputs.size(), error.what());
        }
      }
      step.push_back(std::move(part));
    }
    return step;
  }

  void start_next_epoch() {
    ended_ = true;  // Stays so if a batch that is being dropped fails.
    while (step_ < plan_->batches() && peek_all()) pop_all();
    // Sources rewind together or not at all, or they would fall out of step.
    if (std::ranges::any_of(streams_, &Prefetcher::epoch_delivered)) {
      for (Prefetcher* stream : streams_) stream->next_epoch();
    }
    plan_->advance();
    step_ = 0;
    ended_ = false;
  }

  Pipelines pipelines_;
  IteratorOptions options_;
  std::vector<Prefetcher*> streams_;
  std::unique_ptr<EpochPlan> plan_;
  /// Batches taken from each pipeline in this epoch.
  std::int64_t step_ = 0;
  bool ended_ = false;
};

Iterator::Iterator(Pipelines pipelines, IteratorOptions options)
    : impl_(std::make_unique<Impl>(std::move(pipelines), std::move(options))) {}

Iterator::~Iterator() = default;

std::optional<Step> Iterator::next() { return impl_->next(); }

void Iterator::reset() { impl_->reset(); }

std::int64_t Iterator::steps() const {
  return std::max<std::int64_t>(impl_->plan().nominal_steps(), 0);
}

std::int64_t Iterator::size() const { return impl_->plan().size(); }

}  // namespace feedline
