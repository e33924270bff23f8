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
  FeedSettings settings;
  /// The source's place among the pipeline's.
  std::size_t source = 0;
  /// The one worker that runs the source, if it is an iterable and so has state.
  std::optional<std::size_t> worker;
  /// Gives the key from which each range's seed is derived. Restoring a checkpoint may change it.
  std::function<std::uint64_t()> key;
};

/// Calls the source in worker processes. `call` and `pool` must outlive the feed.
std::unique_ptr<Feed> parallel_feed(const OperatorCall& call, const ParallelSetup& setup,
                                    WorkerPool& pool);

}  // namespace feedline
