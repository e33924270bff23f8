#include "feedline/pipeline.h"

#include <algorithm>
#include <utility>

#include "engine/executor/engine.h"

namespace feedline {
namespace {

std::optional<Outputs> take_next(Prefetcher& batches) {
  if (batches.peek() == nullptr) return std::nullopt;
  return batches.pop();
}

}  // namespace

Pipeline::Pipeline(std::vector<Node> outputs, PipelineOptions options)
    : impl_(std::make_unique<Impl>(std::move(outputs), std::move(options))) {}

Pipeline::~Pipeline() {
  // A forked child has none of the threads, and the workers are not its to stop.
  if (impl_->inherited()) [[maybe_unused]]
    Impl* leaked = impl_.release();
}

void Pipeline::start_workers() {
  const Impl::Lock lock(*impl_);
  impl_->start_workers();
}

void Pipeline::build() {
  const Impl::Lock lock(*impl_, Impl::Lock::kEvenInCallback);
  impl_->build();
}

std::optional<Outputs> Pipeline::run() {
  const Impl::Lock lock(*impl_);
  return take_next(impl_->drive(Impl::Driver::kRun));
}

void Pipeline::schedule(bool top_up) {
  const Impl::Lock lock(*impl_);
  Prefetcher& batches = impl_->drive(Impl::Driver::kSchedule);
  const std::int64_t depth = impl_->options().prefetch_queue_depth;
  const std::int64_t waiting = impl_->scheduled.value_or(0);
  impl_->scheduled = top_up || !impl_->scheduled ? std::max(waiting, depth) : waiting + 1;
  batches.fill();
}

std::optional<Outputs> Pipeline::take_scheduled() {
  const Impl::Lock lock(*impl_);
  Prefetcher& batches = impl_->drive(Impl::Driver::kSchedule);
  if (impl_->scheduled.value_or(0) == 0) return std::nullopt;
  std::optional<Outputs> outputs = take_next(batches);
  if (outputs) --*impl_->scheduled;
  return outputs;
}

void Pipeline::reset() {
  const Impl::Lock lock(*impl_);
  if (!impl_->built() || !impl_->stream().epoch_delivered()) return;
  impl_->stream().next_epoch();
  impl_->scheduled.reset();
}

void Pipeline::set_epoch(std::int64_t epoch) {
  const Impl::Lock lock(*impl_);
  impl_->refuse_if_iterated();
  impl_->stream().seek_epoch(start_of(epoch, Tail::kAsGiven));
  impl_->iterator_state.reset();
}

std::string Pipeline::checkpoint() {
  const Impl::Lock lock(*impl_, Impl::Lock::kEvenInCallback);
  return encode(impl_->save());
}

void Pipeline::restore(std::string_view checkpoint) {
  const Impl::Lock lock(*impl_);
  impl_->refuse_if_iterated();
  const Checkpoint saved = decode(checkpoint);
  Impl::Restoration restoration(*impl_, saved);
  impl_->stream().seek(restoration.cursor());
  restoration.commit();
  impl_->iterator_state.reset();
  if (saved.iterator) impl_->iterator_state = {restoration.cursor(), *saved.iterator};
}

std::vector<SkippedSample> Pipeline::skipped() const {
  const Impl::Lock lock(*impl_);
  return impl_->skips().samples();
}

PipelineStats Pipeline::stats() const { return impl_->stats(); }

void Pipeline::feed_input(std::string_view name, const std::vector<TensorView>& samples,
                          const std::string& layout) {
  impl_->feed_input(name, samples, layout);
}

std::map<std::string, ReaderMeta> Pipeline::readers() const {
  const Plan& plan = impl_->built_plan();
  std::map<std::string, ReaderMeta> readers;
  for (std::size_t i = 0; i < plan.readers.size(); ++i) {
    readers[plan.reader_name(i)] = plan.readers[i]->order->meta();
  }
  return readers;
}

ReaderMeta Pipeline::reader(std::string_view name) const {
  const Plan& plan = impl_->built_plan();
  return plan.readers[plan.find_reader(name)]->order->meta();
}

std::optional<OrderMeta> Pipeline::order() const {
  const auto& order = impl_->built_plan().order;
  return order ? std::optional(order->describe()) : std::nullopt;
}

std::map<std::string, std::string> Pipeline::shared_settings(std::int64_t ranks) const {
  const Impl::Lock lock(*impl_, Impl::Lock::kEvenInCallback);
  return shared_settings_of(impl_->built_plan(), batch_size(), ranks);
}

int Pipeline::batch_size() const { return impl_->options().batch_size; }

std::int64_t Pipeline::seed() const { return impl_->seed(); }

std::vector<pid_t> Pipeline::worker_pids() const {
  const Impl::Lock lock(*impl_);
  return impl_->workers() != nullptr ? impl_->workers()->pids() : std::vector<pid_t>();
}

void Pipeline::stop_workers() {
  const Impl::Lock lock(*impl_);
  if (impl_->workers() != nullptr) impl_->workers()->close();
}

}  // namespace feedline
