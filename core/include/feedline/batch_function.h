#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "feedline/tensor.h"

namespace feedline {

/// Your own code as a step of a graph: the argument "function" of the operator "_function".
///
/// It runs on the thread that asks for the batch, once that batch is the next to be delivered. So
/// it is called in order, and never for a batch that is not asked for. What it throws reaches that
/// thread as it is, and the next call tries the batch again.
struct BatchFunction {
  /// For each input or output, a tensor in host memory for each row.
  using Columns = std::vector<std::vector<Tensor>>;

  /// It must not write to its inputs, nor later to its results.
  std::function<Columns(const Columns& inputs, std::size_t rows)> call;
};

}  // namespace feedline
