#pragma once

#include <memory>
#include <string>
#include <vector>

#include "history/history.h"
#include "native/describe.h"
#include "native/pipelines.h"

namespace feedline::conformance {

/// Runs a workload on the engine's C++ interface: one pipeline per shard, behind an iterator unless
/// the source ends the epoch. An `exact` workload uses the file reader, with LastBatchPolicy::kMask
/// unless it asks for the defaults.
class EngineLoader {
 public:
  explicit EngineLoader(const Workload& workload);
  EngineLoader(const EngineLoader&) = delete;
  EngineLoader& operator=(const EngineLoader&) = delete;

  /// The first call is "open". Throws what the engine throws.
  Reply answer(const Request& request);

 private:
  Reply dispatch(const Request& request);
  Reply next();

  Workload workload_;
  std::vector<std::string> warnings_;
  Pipelines pipelines_;
  std::unique_ptr<Iterator> iterator_;
  std::vector<Given> held_;
};

}  // namespace feedline::conformance
