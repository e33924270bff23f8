#include "history/mishap.h"

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

namespace feedline::conformance {

Mishap suffer_mishap(const Workload& workload, Id id) {
  using enum Mishap;
  using namespace std::chrono_literals;
  const Mishap mishap = workload.mishap;
  if (mishap >= kDelay ? id != workload.mishap_at : id < workload.mishap_at) return kNone;
  if (mishap == kRaise || mishap == kUnreadable) {
    throw SourceFailure("cannot load sample " + std::to_string(id));
  }
  if (mishap == kDelay) std::this_thread::sleep_for(100ms);
  if (mishap == kStall) std::this_thread::sleep_for(1h);
  if (mishap == kDie) raise(SIGKILL);
  return mishap;
}

}  // namespace feedline::conformance
