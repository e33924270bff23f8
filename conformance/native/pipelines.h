#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "feedline/iterator.h"
#include "feedline/pipeline.h"
#include "history/workload.h"

namespace feedline::conformance {

using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

/// One for each shard, or two under Pairing::kPipelines. Their outputs are the fields, then any
/// echo or draws.
Pipelines make_pipelines(const Workload& workload,
                         const std::function<void(const std::string&)>& warn);

/// Null where the source ends the epoch, and the pipeline is run directly.
std::unique_ptr<Iterator> make_iterator(const Workload& workload, const Pipelines& pipelines);

}  // namespace feedline::conformance
