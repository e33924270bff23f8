#include "soak/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <thread>
#include <utility>

#include "checker/checker.h"
#include "history/json.h"
#include "runner/testee.h"

namespace feedline::conformance::soak {
namespace {

using Clock = std::chrono::steady_clock;

/// Unwinds the job when its fault has taken effect.
struct FaultTookEffect {};

class Trial final : public Session {
 public:
  Trial(const Plan& plan, const std::vector<std::string>& command, bool resume_late)
      : plan_(plan), options_{.command = command}, resume_late_(resume_late) {}

  Result run(FileSets& files) {
    Workload workload = plan_.workload;
    if (workload.exact) workload.file_list = files.list_for(workload);
    try {
      testee_.emplace(options_, false);
      run_unbroken(workload);
      run_until_fault(workload);
      resume(workload);
      kill_job();
    } catch (const std::runtime_error& error) {
      result_.failures.push_back(error.what() + (testee_ ? "\n" + testee_->take_output() : ""));
    }
    result_.history = judged({Promise::kPayloads, Promise::kWorkers, Promise::kResume});
    return std::move(result_);
  }

  Reply call(Request request) override {
    testee_->send(request);
    const bool is_time = countdown_ && (*countdown_)-- == 0;
    // The current call may need the worker, so a worker is stopped only after the reply.
    const bool stops = plan_.fault == Fault::kWorkerStopped;
    if (is_time && !stops) inject_fault();
    Reply reply = testee_->await(request);
    events_ += encode(Event{request, reply});
    if (is_time && stops) inject_fault();
    if (request.call == Call::kOpen) open_.push_back(request.loader.value_or(0));
    if (request.call == Call::kPool) std::ranges::copy(reply.workers, std::back_inserter(workers_));
    if (request.call == Call::kRestore && resume_late_) testee_->ask({Call::kNext, request.loader});
    if (reply.outcome < Outcome::kError) return reply;

    if (death_ && reply.message.find(death_->words) != std::string::npos) {
      result_.latency = Clock::now() - death_->time;
      throw FaultTookEffect();
    }
    throw std::runtime_error(fmt::format("'{}' ended in {} \"{}\"{}", name_of(request.call),
                                         name_of(reply.outcome), reply.message,
                                         death_ ? ", not in \"" + death_->words + '"' : ""));
  }

 private:
  struct Death {
    Clock::time_point time;
    /// What the job's error must say.
    std::string words;
  };

  /// Runs and checks the reference. It uses at most one worker, as results may not depend on that.
  void run_unbroken(Workload workload) {
    workload.workers = std::min(workload.workers, 1);
    workload.start = Start::kFork;
    run_ranks(*this, workload, kEpochs);
    close_job();
    judged(workload.exact ? std::vector{Promise::kPartition, Promise::kSteps}
                          : std::vector{workload.shuffle ? Promise::kCoverage : Promise::kOrder});
  }

  void run_until_fault(const Workload& workload) {
    try {
      // A job can be killed while it opens, but a worker has to be found first.
      if (plan_.fault == Fault::kJobKilled) countdown_ = plan_.calls_before;
      std::vector<Loader> ranks = open_ranks(*this, workload);
      if (!countdown_) {
        for (Loader& rank : ranks) {
          rank.call(Call::kBuild);
          rank.call(Call::kPool);
        }
        countdown_ = plan_.calls_before;
      }
      train(ranks);
      throw std::runtime_error("the job ran to its end as if there had been no fault");
    } catch (const FaultTookEffect&) {
      countdown_.reset();
      death_.reset();
    }
    if (!plan_.new_process) return close_job();
    kill_job();
    testee_.emplace(options_, false);
  }

  void resume(const Workload& workload) {
    std::vector<Loader> ranks = open_ranks(*this, workload);
    result_.restored = !checkpoint_.empty();
    for (std::size_t rank = 0; rank < checkpoint_.size(); ++rank) {
      ranks[rank].restore(checkpoint_[rank]);
    }
    train(ranks);
    close_job();
  }

  /// Runs the ranks in lockstep to the end, from the checkpoint if there is one.
  void train(std::vector<Loader>& ranks) {
    std::int64_t epoch = checkpoint_.empty() ? 0 : checkpoint_[0].epoch.value_or(0);
    for (std::int64_t turn = 1; epoch < kEpochs; ++turn) {
      if (turn > kEpochs * (plan_.workload.size + 1))
        throw std::runtime_error("an epoch has no end");
      bool stopped = true;
      for (Loader& rank : ranks) stopped &= rank.take(1) == Outcome::kStop;
      if (stopped) {
        for (Loader& rank : ranks) rank.call(Call::kReset);
        ++epoch;
      }
      if (turn % plan_.steps_per_checkpoint != 0) continue;
      std::vector<Request> saves(ranks.size());
      std::ranges::transform(ranks, saves.begin(), &Loader::save);
      checkpoint_ = std::move(saves);
    }
  }

  void inject_fault() {
    std::this_thread::sleep_for(plan_.delay);
    if (plan_.fault == Fault::kJobKilled) {
      signal_and_await(testee_->pid());
      throw FaultTookEffect();
    }
    if (workers_.empty()) throw std::runtime_error("the job has no workers");
    const int worker = workers_[plan_.victim % workers_.size()];
    if (plan_.fault == Fault::kWorkerStopped) {
      kill(worker, SIGSTOP);
      throw FaultTookEffect();
    }
    death_ = {Clock::now(),
              fmt::format("worker process {} was killed by {}", worker, signal_name(plan_.signal))};
    signal_and_await(worker);
  }

  /// Waits for the process to die, as on a busy machine the job might otherwise finish first.
  void signal_and_await(int pid) const {
    kill(pid, plan_.signal);
    if (!survivors({pid}, options_.deadline).empty()) {
      throw std::runtime_error(
          fmt::format("process {} ignored {}", pid, signal_name(plan_.signal)));
    }
  }

  void close_job() {
    for (const int loader : std::exchange(open_, {})) call({Call::kClose, loader});
  }

  /// Kills only the testee's own process, so that the checker sees anything that outlives it.
  void kill_job() {
    events_ += encode(Event{{Call::kKill}, testee_->kill()});
    open_.clear();
  }

  /// Judges the history so far, records its anomalies as failures, and returns its text.
  std::string judged(std::vector<Promise> promises) {
    std::istringstream history(encode(Header{kFormatVersion, "soak", "", std::move(promises)}) +
                               events_ + encode(Event{{Call::kEnd}}));
    try {
      for (const Anomaly& anomaly : judge(history)) {
        result_.failures.push_back(fmt::format("{}: {}", anomaly.kind, anomaly.sentence));
      }
    } catch (const Malformed& error) {
      result_.failures.push_back(fmt::format("the history cannot be judged: {}", error.what()));
    }
    return history.str();
  }

  const Plan& plan_;
  RunOptions options_;
  bool resume_late_;
  std::optional<Testee> testee_;
  std::vector<int> open_;
  std::vector<int> workers_;
  /// By rank.
  std::vector<Request> checkpoint_;
  /// Calls until the fault.
  std::optional<std::int64_t> countdown_;
  std::optional<Death> death_;
  std::string events_;
  Result result_;
};

}  // namespace

Result run_trial(const Plan& plan, const std::vector<std::string>& testee_command, FileSets& files,
                 bool resume_late) {
  return Trial(plan, testee_command, resume_late).run(files);
}

}  // namespace feedline::conformance::soak
