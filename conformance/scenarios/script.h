#pragma once

#include <cstdint>
#include <vector>

#include "history/history.h"

namespace feedline::conformance {

/// A testee, as a script sees it. Scripts only make calls: the checker judges the answers later.
class Session {
 public:
  /// A call that can no longer be made, as to a loader that failed to open or a testee that has
  /// crashed, is not recorded and comes back as an error.
  virtual Reply call(Request request) = 0;

  int new_loader_number() { return loaders_++; }

 protected:
  ~Session() = default;

 private:
  int loaders_ = 0;
};

/// One loader in a testee. It stays open until it is closed or the script is over.
class Loader {
 public:
  Loader(Session& session, const Workload& workload);

  /// Whether it succeeded.
  bool call(Call what);
  /// Returns the length that the loader reports, or 0 if it reports none.
  std::int64_t length();
  /// Takes up to `steps` steps. The outcome is that of the last.
  Outcome take(std::int64_t steps);
  /// Steps to the end of the epoch, asks once more, and resets. False if it met an error instead,
  /// or the epoch would not end.
  bool finish_epoch();
  void run_epochs(int count);
  void set_epoch(std::int64_t epoch);

  /// The request that restores another loader to this point.
  Request save();
  /// Whether it succeeded.
  bool restore(const Request& saved);

 private:
  Reply ask(Request request);

  Session* session_;
  int number_;
  /// More steps than any epoch of this workload can have.
  std::int64_t too_many_steps_;
  std::int64_t epoch_ = 0;
  std::int64_t step_ = 0;
};

/// A loader for each of the workload's ranks.
std::vector<Loader> open_ranks(Session& session, Workload workload);

/// Opens every rank, and takes them through `count` epochs together.
void run_ranks(Session& session, const Workload& workload, int count, bool ask_length = false);

/// Runs three epochs of exactly length() steps, as a trainer does, so that no stop is ever seen.
void stop_at_length(Session& session, const Workload& workload);

/// The commonest script: runs the workload for `kCount` epochs.
template <int kCount>
void epochs(Session& session, const Workload& workload) {
  run_ranks(session, workload, kCount);
}

template <int kCount>
void measured_epochs(Session& session, const Workload& workload) {
  run_ranks(session, workload, kCount, /*ask_length=*/true);
}

}  // namespace feedline::conformance
