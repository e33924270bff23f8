#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "engine/sources/feed.h"
#include "engine/workers/pool.h"

namespace feedline {

struct ParallelSetup {
  std::size_t batch_size = 0;
  SampleLimit limit;
  /// The source's place among the pipeline's.
  std::size_t source = 0;
  /// For a source that keeps its own place.
  std::optional<std::size_t> worker;
  /// From which the seed of each range is derived. Restoring a checkpoint may change it.
  std::function<std::uint64_t()> key;
};

/// Calls the source in worker processes. `call` and `pool` must outlive the feed.
std::unique_ptr<Feed> parallel_feed(const OperatorCall& call, const ParallelSetup& setup,
                                    WorkerPool& pool);

}  // namespace feedline
