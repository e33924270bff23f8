#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "feedline/export.h"
#include "feedline/launcher.h"

namespace feedline {

/// Computes one sample's result, in a worker process.
using Task = std::function<std::string(std::int64_t sample)>;
/// Called once in each worker, with its number, before it is given a sample.
using TaskFactory = std::function<Task(std::size_t worker)>;

struct GatherOptions {
  /// The samples of all ranks together.
  std::int64_t size = 0;
  std::int64_t rank = 0;
  std::int64_t ranks = 1;
  /// The most workers to start. No more are started than the rank has samples.
  std::size_t workers = 1;
  /// As Hooks::around_wait.
  std::function<void(const std::function<void()>& wait)> around_wait;
  /// Told how many results have come, after each wait. What it throws ends the call.
  std::function<void(std::size_t done)> on_progress;
};

/// The results of this rank's samples, in order. The ranks' lists, joined in the order of the
/// ranks, have each sample once: nothing is padded, so they may differ in length or be empty.
///
/// Workers are forked, and take samples as they come free. The first failure is thrown, naming its
/// sample: a WorkerError if the task threw a type of its own. No worker outlives the call.
/// The options' callbacks run on the calling thread, and nothing is kept once it returns. Several
/// threads may gather at once.
FEEDLINE_EXPORT std::vector<std::string> gather(const GatherOptions& options,
                                                const TaskFactory& factory);

/// The same with workers that `launcher` starts, each of which calls serve_tasks.
FEEDLINE_EXPORT std::vector<std::string> gather(const GatherOptions& options,
                                                std::shared_ptr<Launcher> launcher);
/// The body of such a worker. Returns when the pool closes; the caller keeps `socket`.
FEEDLINE_EXPORT void serve_tasks(int socket, const TaskFactory& factory);

}  // namespace feedline
