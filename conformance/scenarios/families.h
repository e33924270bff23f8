#pragma once

#include <vector>

#include "scenarios/registry.h"

// Axes are named B for the batch size, N for the samples, W for
// the workers, R for the ranks, D for the loader's prefetch depth and Q for the source's.
namespace feedline::conformance {

/// Sizes the data to `count` batches. Its axis must come after the batch size's.
void fill_batches(Workload& workload, int count);
/// Sets the batch size, and makes the epoch three batches long.
void set_batch_size(Workload& workload, int batch_size);
/// The number of steps in an epoch at which every rank has a full batch.
std::int64_t full_steps(const Workload& workload);

/// An axis with no shuffle, the loader's usual one, and one that moves samples between ranks.
Axis shuffles();

/// Returns `settings` with exact epochs, and with samples that are an id and a few bytes.
Workload exact(Workload settings);
/// Like exact() without the bytes, so that a large data set needs no file for each sample.
Workload ids_only(const Workload& settings);

}  // namespace feedline::conformance
