#pragma once

#include <cstdint>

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

/// One loader in a testee. It stays open until the script is over.
class Loader {
 public:
  Loader(Session& session, const Workload& workload);

  /// Whether it succeeded.
  bool call(Call what) const;
  /// Takes up to `steps` steps. The outcome is that of the last.
  Outcome take(std::int64_t steps) const;
  /// Steps to the end of the epoch, asks once more, and resets. False if it met an error instead,
  /// or the epoch would not end.
  bool finish_epoch() const;
  void run_epochs(int count) const;

 private:
  Outcome ask(Call what) const { return session_->call({what, number_}).outcome; }

  Session* session_;
  int number_;
  /// More than any epoch of this workload has.
  std::int64_t too_many_steps_;
};

/// The commonest script: opens one loader and runs it for `kCount` epochs.
template <int kCount>
void epochs(Session& session, const Workload& workload) {
  Loader(session, workload).run_epochs(kCount);
}

}  // namespace feedline::conformance
