#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "feedline/pipeline.h"
#include "rn50/source.h"
#include "rn50/workload.h"

namespace feedline::perf {

enum class PipelineKind : std::uint8_t { kFileReader, kSerial, kParallel, kValidation };

struct Variant {
  PipelineKind kind = PipelineKind::kFileReader;
  SourceVariant source;
  StartMethod start_method = StartMethod::kFork;
};

/// One sharded RN50 pipeline per device, stepped together.
class Loader {
 public:
  /// Starts all the workers, then builds the pipelines. Fetches nothing.
  Loader(const Workload& workload, const Variant& variant);

  /// Takes a batch from each pipeline, going on from epoch to epoch. Throws if a batch is not what
  /// ResNet-50 takes, or an epoch does not have the workload's length.
  void step();

 private:
  void end_epoch();

  Workload workload_;
  bool source_stops_;
  std::vector<std::unique_ptr<Pipeline>> pipelines_;
  /// Kept until the next arrive, as a training loop keeps them.
  std::vector<Outputs> held_;
  std::int64_t iteration_ = 0;
};

}  // namespace feedline::perf
