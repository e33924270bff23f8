#include "engine/executor/scheduler.h"

#include <system_error>
#include <utility>

#include "base/fail.h"

namespace feedline {

Scheduler::Scheduler(std::size_t threads) {
  try {
    while (threads_.size() < threads) threads_.start("feedline", [this] { serve(); });
  } catch (const std::system_error& error) {
    stop();
    fail("cannot start {} threads: {}; lower `num_threads`", threads, error.what());
  }
}

void Scheduler::submit(std::uint64_t sequence, std::shared_ptr<Job> job,
                       std::function<void()> finished, std::size_t stage) {
  {
    const std::lock_guard lock(mutex_);
    tasks_[sequence] = {std::move(job), std::move(finished), stage};
  }
  wake_.notify_all();
}

void Scheduler::drain() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return working_ == 0 && tasks_.empty(); });
}

void Scheduler::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    auto [sequence, task] = *tasks_.begin();
    ++working_;
    lock.unlock();
    const Job::Progress progress = task.job->work(task.stage);
    if (progress == Job::Progress::kFinished) task.finished();
    lock.lock();
    if (--working_ == 0) idle_.notify_all();

    // Another thread may have removed the task already, or moved it on a stage.
    if (const auto it = tasks_.find(sequence);
        it != tasks_.end() && it->second.stage <= task.stage) {
      tasks_.erase(it);
    }
    if (progress == Job::Progress::kNextStage) {
      ++task.stage;
      tasks_[sequence] = std::move(task);
      wake_.notify_all();
    }
  }
}

void Scheduler::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (auto& [sequence, task] : tasks_) task.job->cancel();
  }
  wake_.notify_all();
  threads_.join();
}

}  // namespace feedline
