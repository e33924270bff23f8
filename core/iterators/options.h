#pragma once

#include <memory>
#include <string>
#include <vector>

#include "feedline/iterator.h"

namespace feedline {

using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

/// Throws Error for options that contradict each other. Needs no build.
void validate(const Pipelines& pipelines, const IteratorOptions& options);

/// Under kMask a pipeline's reader sets the epoch, whether or not it was named: returns the options
/// that say so. Requires built pipelines.
IteratorOptions with_implied_reader(const Pipelines& pipelines, IteratorOptions options);

/// A warning about options that lose samples, or nothing. Requires built pipelines.
std::string hazard_of(const Pipelines& pipelines, const IteratorOptions& options);

/// The options that shape an epoch, in words. Checkpoints keep them, so they must never change.
std::string rules_of(const Pipelines& pipelines, const IteratorOptions& options);

}  // namespace feedline
