#pragma once

#include <string>
#include <vector>

#include "history/history.h"
#include "runner/process.h"
#include "runner/runner.h"

namespace feedline::conformance {

/// A running testee that has said hello.
class Testee {
 public:
  /// Throws std::runtime_error, with what the process printed, if it does not.
  Testee(const RunOptions& options, bool with_stand_in_driver);

  const Hello& hello() const { return hello_; }
  /// A hang, a crash or rubbish comes back as the outcome, and the testee is then of no more use.
  Reply ask(const Request& request);
  /// ask() in two halves, for doing something while the testee is at work.
  void send(const Request& request);
  Reply await(const Request& request);
  pid_t pid() const { return process_.pid(); }
  /// Kills the testee's own process, as the kernel does when memory runs out, and replies with what
  /// is left behind.
  Reply kill();
  bool was_killed() const { return killed_; }
  bool was_asked() const { return asked_; }
  /// How many of its replies so far were errors, did not come, or left workers running.
  int bad_replies() const { return bad_replies_; }
  /// Its own, and its descendants.
  std::vector<int> processes() const;
  /// Those of its processes that are not `expected`, and do not end in good time.
  std::vector<int> survivors_beside(const std::vector<int>& expected) const;
  std::string take_output() { return process_.take_output(); }

 private:
  Reply receive();
  Seconds time_to_end() const;

  Process process_;
  Seconds deadline_;
  Hello hello_;
  bool killed_ = false;
  bool asked_ = false;
  int bad_replies_ = 0;
};

}  // namespace feedline::conformance
