#include "engine/workers/lifeline.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <set>
#include <utility>

#include "base/process.h"

// When one end of a pipe closes, the kernel signals the owner of the other, with a signal of our
// choice. PR_SET_PDEATHSIG will not do, as it fires when the forking thread ends.
namespace feedline {

/// A forked child closes its copies of the pipes, which would otherwise keep them open.
struct Lifeline::Registry {
  static Registry& get() {
    static auto* const registry = new Registry;  // Never destroyed: pipelines may be static too.
    return *registry;
  }
  static void cut(Lifeline& line) {
    for (int& end : line.ends_) {
      if (end >= 0) close(std::exchange(end, -1));
    }
  }

  Registry() {
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                   [] {
                     for (Lifeline* line : get().lines) cut(*line);
                     get().mutex.unlock();
                   });
  }

  std::mutex mutex;
  std::set<Lifeline*> lines;
};

Lifeline::Lifeline(pid_t victim) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail_system("create a pipe for a worker");
  registry.lines.insert(this);
  // Either end may close first. If a sandbox refuses this, workers still watch their parent.
  for (const int end : ends_) {
    if (fcntl(end, F_SETSIG, SIGKILL) == 0 && fcntl(end, F_SETOWN, victim) == 0) {
      fcntl(end, F_SETFL, O_ASYNC);
    }
  }
}

Lifeline::~Lifeline() {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  Registry::cut(*this);
  registry.lines.erase(this);
}

}  // namespace feedline
