#include "feedline/gather.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/wire.h"
#include "engine/order/order.h"
#include "engine/workers/errors.h"
#include "engine/workers/launchers.h"
#include "engine/workers/monitor.h"
#include "engine/workers/pool.h"
#include "engine/workers/serve.h"

namespace feedline {
namespace {

/// Sent in place of a sample, to ask a worker to create its task.
constexpr std::int64_t kStarting = -1;

struct Assignment {
  std::size_t worker;
  std::int64_t sample;
};

std::string describe_work(std::int64_t sample) {
  return sample == kStarting ? "the start of a worker" : fmt::format("sample {}", sample);
}

/// Brings replies from the pool's thread to the caller's. A tag encodes the request's Assignment.
class ReplyQueue final : public Receiver {
 public:
  using Replies = std::vector<std::pair<Assignment, Reply>>;

  ReplyQueue(std::size_t workers, const Monitor::AroundWait& around_wait)
      : workers_(workers), monitor_(around_wait) {}

  std::size_t tag_of(const Assignment& assignment) const {
    return static_cast<std::size_t>(assignment.sample - kStarting) * workers_ + assignment.worker;
  }
  std::string describe(std::size_t tag, std::size_t /*step*/) const override {
    return describe_work(assignment_of(tag).sample);
  }
  void receive(std::size_t tag, Reply reply) override {
    monitor_.update([&] { replies_.emplace_back(assignment_of(tag), std::move(reply)); });
  }

  /// Empty if no reply comes within one wait.
  Replies take() {
    Replies taken;
    monitor_.wait_once([&] { return !(taken = std::exchange(replies_, {})).empty(); });
    return taken;
  }

 private:
  Assignment assignment_of(std::size_t tag) const {
    return {tag % workers_, static_cast<std::int64_t>(tag / workers_) + kStarting};
  }

  const std::size_t workers_;
  Monitor monitor_;
  Replies replies_;
};

}  // namespace

std::vector<std::string> gather(const GatherOptions& options, std::shared_ptr<Launcher> launcher) {
  if (options.size < 0 || options.workers == 0 || options.rank < 0 ||
      options.rank >= options.ranks) {
    fail<ErrorKind::kValue>("cannot gather {} samples with {} workers as rank {} of {}",
                            options.size, options.workers, options.rank, options.ranks);
  }
  const std::int64_t first = shard_begin(options.size, options.ranks, options.rank);
  const auto count =
      static_cast<std::size_t>(shard_begin(options.size, options.ranks, options.rank + 1) - first);
  if (count == 0) return {};

  const std::size_t workers = std::min(options.workers, count);
  const auto queue = std::make_shared<ReplyQueue>(workers, options.around_wait);
  WorkerPool pool(workers, std::move(launcher));
  const auto submit = [&](const Assignment& assignment) {
    std::string bytes;
    put(bytes, assignment);
    pool.submit({std::move(bytes), queue, queue->tag_of(assignment), assignment.worker});
  };
  for (std::size_t worker = 0; worker < workers; ++worker) submit({worker, kStarting});

  // A worker has one sample at a time, so that none waits behind a slow one. Every worker's start
  // is awaited too, or whether a failed start is noticed would depend on timing.
  std::vector<std::string> results(count);
  for (std::size_t started = 0, handed_out = 0, done = 0; done < count || started < workers;) {
    for (const auto& [assignment, reply] : queue->take()) {
      if (reply.error) std::rethrow_exception(reply.error);
      const auto [worker, sample] = assignment;
      if (handed_out < count) submit({worker, first + static_cast<std::int64_t>(handed_out++)});
      ++(sample == kStarting ? started : done);
      if (sample == kStarting) continue;
      // The result is copied, so that it does not keep the worker's shared memory alive.
      results[sample - first].assign(reinterpret_cast<const char*>(reply.data.get()), reply.size);
    }
    if (options.on_progress) options.on_progress(done);
  }
  return results;
}

std::vector<std::string> gather(const GatherOptions& options, const TaskFactory& factory) {
  return gather(options, fork_launcher([&](int socket) { serve_tasks(socket, factory); }));
}

void serve_tasks(int socket, const TaskFactory& factory) {
  Task task;
  serve(socket, [&](std::string_view bytes, ReplyWriter& reply) {
    const auto [worker, sample] = WireReader(bytes).get<Assignment>();
    try {
      if (sample == kStarting) {
        task = factory(worker);
      } else {
        const std::string result = task(sample);
        reply.append(result.data(), result.size());
      }
    } catch (const std::exception& error) {
      rethrow_naming_type(error, describe_work(sample));
    }
  });
}

}  // namespace feedline
