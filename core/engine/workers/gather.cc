#include "feedline/gather.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/wire.h"
#include "engine/order/order.h"
#include "engine/workers/launchers.h"
#include "feedline/gatherer.h"

namespace feedline {
namespace {

/// Sent in place of a sample, to ask a worker to create its task.
constexpr std::int64_t kStarting = -1;

struct Assignment {
  std::size_t worker;
  std::int64_t sample;
};

Gatherer::Question question_for(const Assignment& assignment) {
  const auto [worker, sample] = assignment;
  Gatherer::Question question{
      .name = sample == kStarting ? "the start of a worker" : fmt::format("sample {}", sample),
      .worker = worker};
  put(question.bytes, assignment);
  return question;
}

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
  Gatherer gatherer(workers, std::move(launcher), options.around_wait);
  // In the order asked, so that a worker that is always ready cannot keep the others waiting.
  std::vector<Assignment> assignments;
  std::vector<Gatherer::Ticket> tickets;
  const auto assign = [&](const Assignment& assignment) {
    tickets.push_back(gatherer.ask(question_for(assignments.emplace_back(assignment))));
  };
  for (std::size_t worker = 0; worker < workers; ++worker) assign({worker, kStarting});

  // A worker has one sample at a time, so that none waits behind a slow one. Every worker's start
  // is awaited too, or whether a failed start is noticed would depend on timing.
  std::vector<std::string> results(count);
  for (std::size_t handed_out = 0, done = 0; !tickets.empty();) {
    if (const auto ready = gatherer.wait_for_any(tickets)) {
      const Tensor answer = Gatherer::take(tickets[*ready]);
      const auto [worker, sample] = assignments[*ready];
      tickets.erase(tickets.begin() + *ready);
      assignments.erase(assignments.begin() + *ready);
      if (handed_out < count) assign({worker, first + static_cast<std::int64_t>(handed_out++)});
      if (sample == kStarting) continue;
      // The result is copied, so that it does not keep the worker's shared memory alive.
      results[sample - first].assign(reinterpret_cast<const char*>(answer.data()), answer.bytes());
      ++done;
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
  serve_questions(socket, [&](std::string_view question, Answer& answer) {
    const auto [worker, sample] = WireReader(question).get<Assignment>();
    if (sample == kStarting) {
      task = factory(worker);
    } else {
      answer.append(task(sample));
    }
  });
}

}  // namespace feedline
