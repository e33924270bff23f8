#pragma once

#include <string>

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
  std::string take_output() { return process_.take_output(); }

 private:
  Process process_;
  Seconds deadline_;
  Hello hello_;
};

}  // namespace feedline::conformance
