#include "feedline/gather.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/wire.h"
#include "engine/order/order.h"
#include "engine/workers/errors.h"
#include "engine/workers/launchers.h"
#include "engine/workers/pool.h"
#include "engine/workers/serve.h"

namespace feedline {
namespace {

/// In place of a sample: the worker is asked to make its task, or has been asked nothing.
constexpr std::int64_t kStarting = -1;
constexpr std::int64_t kIdle = -2;

struct Assignment {
  std::size_t worker;
  std::int64_t sample;
};

std::string spell_assignment(std::int64_t sample) {
  return sample == kStarting ? "the start of a worker" : fmt::format("sample {}", sample);
}

/// Brings replies from the pool's thread to the caller's.
class Mailbox final : public Receiver {
 public:
  /// By worker.
  using Letters = std::vector<std::pair<std::size_t, Reply>>;

  explicit Mailbox(std::size_t workers) : workers_(workers) {}

  std::size_t tag_of(const Assignment& assignment) const {
    return static_cast<std::size_t>(assignment.sample - kStarting) * workers_ + assignment.worker;
  }
  std::string describe(std::size_t tag, std::size_t /*step*/) const override {
    return spell_assignment(static_cast<std::int64_t>(tag / workers_) + kStarting);
  }

  void receive(std::size_t tag, Reply reply) override {
    const std::lock_guard lock(mutex_);
    letters_.emplace_back(tag % workers_, std::move(reply));
    arrived_.notify_one();
  }

  /// Empty if none comes soon.
  Letters take() {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, std::chrono::milliseconds(50), [&] { return !letters_.empty(); });
    return std::exchange(letters_, {});
  }

 private:
  const std::size_t workers_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  Letters letters_;
};

/// A worker has one sample at a time, so that none waits behind a slow one.
class Gathering {
 public:
  Gathering(std::int64_t first, std::size_t count, std::size_t workers,
            std::shared_ptr<Launcher> launcher)
      : first_(first),
        results_(count),
        assigned_(workers),
        mailbox_(std::make_shared<Mailbox>(workers)),
        pool_(workers, std::move(launcher)) {
    for (std::size_t worker = 0; worker < workers; ++worker) assign(worker, kStarting);
  }

  /// Waits for every worker's start too, or whether a bad one is noticed would depend on timing.
  std::vector<std::string> finish(const GatherOptions& options) {
    while (std::ranges::any_of(assigned_, [](std::int64_t sample) { return sample != kIdle; })) {
      Mailbox::Letters letters;
      const auto wait = [&] { letters = mailbox_->take(); };
      options.around_wait ? options.around_wait(wait) : wait();
      for (const auto& [worker, reply] : letters) file(worker, reply);
      if (options.on_progress) options.on_progress(done_);
    }
    return std::move(results_);
  }

 private:
  void assign(std::size_t worker, std::int64_t sample) {
    assigned_[worker] = sample;
    if (sample == kIdle) return;
    std::string bytes;
    put(bytes, Assignment{worker, sample});
    pool_.submit({std::move(bytes), mailbox_, mailbox_->tag_of({worker, sample}), worker});
  }

  void file(std::size_t worker, const Reply& reply) {
    const std::int64_t sample = assigned_[worker];
    if (reply.error) std::rethrow_exception(reply.error);
    assign(worker, handed_out_ < std::ssize(results_) ? first_ + handed_out_++ : kIdle);
    if (sample == kStarting) return;
    // A copy, as the results must not keep the workers' memory.
    results_[sample - first_].assign(reinterpret_cast<const char*>(reply.data.get()), reply.size);
    ++done_;
  }

  std::int64_t first_;
  std::int64_t handed_out_ = 0;
  std::size_t done_ = 0;
  std::vector<std::string> results_;
  /// By worker.
  std::vector<std::int64_t> assigned_;
  std::shared_ptr<Mailbox> mailbox_;
  WorkerPool pool_;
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
  return Gathering(first, count, std::min(options.workers, count), std::move(launcher))
      .finish(options);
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
      rethrow_with_context(error, spell_assignment(sample));
    }
  });
}

}  // namespace feedline
