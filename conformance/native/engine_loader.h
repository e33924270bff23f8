#pragma once

#include <memory>
#include <vector>

#include "feedline/iterator.h"
#include "feedline/pipeline.h"
#include "history/history.h"

namespace feedline::conformance {

/// A workload on the engine's C++ interface: one pipeline per shard, behind an iterator unless the
/// source ends the epoch.
class EngineLoader {
 public:
  explicit EngineLoader(const Workload& workload);

  /// Throws what the engine throws.
  Reply answer(Call call);

 private:
  Reply run_pipeline();
  Reply step_iterator();

  Workload workload_;
  std::vector<std::shared_ptr<Pipeline>> pipelines_;
  std::unique_ptr<Iterator> iterator_;
};

}  // namespace feedline::conformance
