#pragma once

#include <future>
#include <memory>
#include <vector>

#include "engine/graph/plan.h"
#include "engine/workers/monitor.h"

namespace feedline {

/// Creates a plan's operators on a thread of its own, because listing a reader's data may take
/// minutes or hang, and the caller must still hear of signals.
class Opening {
 public:
  explicit Opening(const Plan& plan);
  /// Leaves the thread behind if it has not finished.
  ~Opening();
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;

  /// Throws what the monitor's hook throws, and may then be called again.
  void wait(const Monitor& monitor) const;
  /// Call it once, after wait(). Throws the first operator's error.
  std::vector<std::unique_ptr<Operator>> take() { return operators_.get(); }

 private:
  /// Keeps the calls alive for the thread.
  std::unique_ptr<std::vector<Node>> graph_;
  std::future<std::vector<std::unique_ptr<Operator>>> operators_;
};

}  // namespace feedline
