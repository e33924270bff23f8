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

/// Makes a pipeline for each shard, or two under Pairing::kPipelines. Their outputs are the fields,
/// followed by any echoed position or random draws.
Pipelines make_pipelines(const Workload& workload,
                         const std::function<void(const std::string&)>& warn);

/// Returns null if the source ends the epoch, in which case the pipeline is run directly.
std::unique_ptr<Iterator> make_iterator(const Workload& workload, const Pipelines& pipelines);

}  // namespace feedline::conformance
