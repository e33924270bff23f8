#include "executor/engine.h"

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

#include "base/fail.h"
#include "feedline/rank.h"
#include "gpu/driver.h"
#include "sources/parallel_feed.h"
#include "sources/remote.h"
#include "workers/launchers.h"

namespace feedline {
namespace {

void require_at_least(int least, std::int64_t value, std::string_view name) {
  if (value < least)
    fail<ErrorKind::kValue>("`{}` must be at least {}, not {}", name, least, value);
}

PipelineOptions validated(PipelineOptions options) {
  require_at_least(1, options.batch_size, "batch_size");
  require_at_least(1, options.num_threads, "num_threads");
  require_at_least(1, options.prefetch_queue_depth, "prefetch_queue_depth");
  require_at_least(0, options.num_workers, "num_workers");
  require_at_least(1, options.max_sample_bytes, "max_sample_bytes");
  if (!(options.timeout.value_or(1) > 0)) {
    fail<ErrorKind::kValue>("`timeout` must be a positive number of seconds, or not be given");
  }
  if (options.device_id) require_at_least(0, *options.device_id, "device_id");
  if (options.seed < 0) {
    std::random_device entropy;
    options.seed = static_cast<std::int64_t>((std::uint64_t{entropy()} << 32 | entropy()) >> 1);
  }
  if (options.rank < 0) options.rank = likely_rank();
  if (options.max_skipped < 0 || !(options.max_skipped_fraction >= 0)) {
    fail<ErrorKind::kValue>("`max_skipped` and `max_skipped_fraction` must not be negative");
  }
  return options;
}

}  // namespace

Pipeline::Impl::Turn::Turn(Impl& impl) : impl_(impl) {
  impl.refuse_if_inherited();
  const std::thread::id self = std::this_thread::get_id();
  const auto is_free = [&] {
    if (impl.turn_holder_ == self) fail("a pipeline cannot be run from its own callback");
    return impl.turn_holder_ == std::thread::id();
  };
  // Claimed outside the wait, whose hook may throw after the condition has been met.
  for (bool claimed = false; !claimed;) {
    impl.monitor_.wait_until(is_free);
    impl.monitor_.update([&] {
      claimed = is_free();
      if (claimed) impl.turn_holder_ = self;
    });
  }
}

Pipeline::Impl::Turn::~Turn() {
  if (!impl_.inherited()) impl_.monitor_.update([&] { impl_.turn_holder_ = {}; });
}

Pipeline::Impl::Impl(std::vector<Node> outputs, PipelineOptions options)
    : unseeded_(options.seed < 0),
      options_(validated(std::move(options))),
      seed_(options_.seed),
      monitor_(options_.hooks),
      plan_(std::move(outputs)),
      context_{plan_,
               buffers_,
               options_,
               unseeded_,
               std::vector<std::atomic<bool>>(plan_.outputs.size()),
               {std::vector<Meter>(plan_.operators.size())}},
      skips_(context_, [this](const std::string& message) { warn(message); }),
      feeds_(plan_.sources.size()) {
  if (plan_.outputs.empty()) fail<ErrorKind::kValue>("a pipeline needs at least one output");
  if (options_.outputs.size() > plan_.outputs.size()) {
    fail("{} outputs are described, but the pipeline has {}", options_.outputs.size(),
         plan_.outputs.size());
  }
  // These exist from the start, since they may be fed before the pipeline is built.
  for (std::size_t i = 0; i < plan_.sources.size(); ++i) {
    const OperatorCall& call = *plan_.sources[i].call;
    if (!call.source->is_fed()) continue;
    if (call.name.empty()) {
      fail<ErrorKind::kValue>("an external_source with no source needs a `name` to be fed by");
    }
    auto queue =
        std::make_unique<InputQueue>(call, options_.batch_size, context_.sample_limit(), buffers_);
    input_queues_[call.name] = queue.get();
    feeds_[i] = std::move(queue);
  }
}

// The pool's thread starts jobs, so it must end before the prefetcher does.
Pipeline::Impl::~Impl() {
  stop_workers();
  if (context_.gpu) context_.gpu->close();
}

bool Pipeline::Impl::runs_in_workers(const PlannedCall& source) const {
  return source.call->source->options.parallel && options_.num_workers > 0;
}

void Pipeline::Impl::start_workers() {
  if (workers_) return;
  const auto most = static_cast<std::size_t>(options_.num_workers);
  std::size_t useful = 0;
  for (const PlannedCall& source : plan_.sources) {
    if (runs_in_workers(source)) useful += source.call->source->iterable() != nullptr ? 1 : most;
  }
  if (useful == 0) return;

  std::shared_ptr<Launcher> launcher = options_.hooks.launcher;
  if (!launcher && options_.start_method == StartMethod::kSpawn) launcher = spawn_launcher();
  if (!launcher) {
    launcher = fork_launcher([this](int socket) {
      serve_ranges(socket, [this](std::size_t source, const std::string& /*recipe*/) {
        return plan_.sources.at(source).call->source->source;
      });
    });
  }
  workers_ = std::make_unique<WorkerPool>(std::min(useful, most), std::move(launcher));
}

std::vector<Feed*> Pipeline::Impl::create_feeds() {
  const auto batch_size = static_cast<std::size_t>(options_.batch_size);
  std::vector<Feed*> feeds;
  if (options_.hooks.before_batch) {
    feeds.push_back(feeds_.emplace_back(hook_feed(options_.hooks.before_batch)).get());
  }
  std::size_t iterables = 0;
  for (std::size_t i = 0; i < plan_.sources.size(); ++i) {
    const PlannedCall& source = plan_.sources[i];
    if (runs_in_workers(source)) {
      ParallelSetup setup{
          .batch_size = batch_size,
          .limit = context_.sample_limit(),
          .source = i,
          .key = [this, &source] {
            return hash_of({source.key(seed_), static_cast<std::uint64_t>(options_.rank)});
          }};
      if (source.call->source->iterable() != nullptr) setup.worker = iterables++;
      feeds_[i] = parallel_feed(*source.call, setup, *workers_);
    } else if (!feeds_[i]) {
      feeds_[i] = serial_feed(*source.call, batch_size, context_.sample_limit(), buffers_);
    }
    feeds.push_back(feeds_[i].get());
  }
  return feeds;
}

void Pipeline::Impl::build() {
  if (built_) return;
  start_workers();  // Before CUDA is initialised, and before there is a file list to inherit.
  if (plan_.wants_gpu && !context_.gpu) {
    auto device =
        gpu::open_device(options_.device_id, [this](const std::string& text) { warn(text); });
    if (device && plan_.delivers_on_gpu)
      context_.gpu = std::make_shared<gpu::Pool>(std::move(device));
  }
  monitor_.block_on([&] { plan_.instantiate(options_.batch_size, options_.fuse); });
  prefetcher_ =
      std::make_unique<Prefetcher>(context_, create_feeds(), workers_.get(), skips_, monitor_);
  built_ = true;
}

Prefetcher& Pipeline::Impl::drive(Driver driver) {
  build();
  if (driver_.value_or(driver) != driver) {
    fail(
        "Mixing pipeline API type: drive a pipeline with only one of run(), schedule_run() and an "
        "iterator");
  }
  driver_ = driver;
  if (driver != Driver::kIterator) iterator_place.reset();
  return *prefetcher_;
}

void Pipeline::Impl::reset() {
  if (!built_ || !prefetcher_->epoch_delivered()) return;
  prefetcher_->next_epoch();
  scheduled.reset();
}

Prefetcher& Pipeline::Impl::stream() {
  build();
  return *prefetcher_;
}

Checkpoint Pipeline::Impl::save() {
  const Cursor cursor = stream().cursor();
  if (!identity_) monitor_.block_on([&] { identity_ = identity_of(plan_, options_, unseeded_); });
  return {*identity_, cursor, iterator_place};
}

Cursor Pipeline::Impl::accept(const Checkpoint& saved) {
  return resume_point(plan_, save(), saved);
}

void Pipeline::Impl::move_to(const Cursor& cursor) {
  seed_ = static_cast<std::int64_t>(cursor.seed);
  stream().seek(cursor);
}

void Pipeline::Impl::refuse_if_iterated() const {
  if (iterated()) fail("the pipeline has an iterator; call this on the iterator");
}

std::vector<pid_t> Pipeline::Impl::worker_pids() const {
  return workers_ ? workers_->pids() : std::vector<pid_t>();
}

void Pipeline::Impl::stop_workers() {
  if (workers_) workers_->close();
}

void Pipeline::Impl::feed_input(std::string_view name, const std::vector<TensorView>& samples,
                                const std::string& layout) {
  refuse_if_inherited();
  if (const auto queue = input_queues_.find(name); queue != input_queues_.end()) {
    queue->second->push(samples, layout);
    monitor_.update([] {});
    return;
  }
  for (const PlannedCall& source : plan_.sources) {
    if (source.call->name == name) fail("{} has a `source`, so it cannot be fed", source.label);
  }
  fail<ErrorKind::kKey>("the pipeline's outputs use no external_source named \"{}\"", name);
}

const Plan& Pipeline::Impl::built_plan() const {
  if (!built_) fail("build the pipeline first");
  return plan_;
}

void Pipeline::Impl::warn(const std::string& message) const {
  if (options_.hooks.warn) return options_.hooks.warn(message);
  std::fprintf(stderr, "feedline: %s\n", message.c_str());
}

void Pipeline::Impl::refuse_if_inherited() const {
  if (inherited()) {
    fail("this pipeline belongs to the process that forked this one; create a new pipeline here");
  }
}

}  // namespace feedline
