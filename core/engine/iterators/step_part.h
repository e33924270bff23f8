#pragma once

#include <cstdint>

#include "engine/executor/delivery.h"
#include "feedline/iterator.h"

namespace feedline {

struct PartShape {
  /// Rows of the result: fewer than the batch's cuts it, and more repeats its last sample.
  std::int64_t rows = 0;
  /// How many leading rows belong to the epoch.
  std::int64_t data_rows = 0;
  bool with_valid = false;
};

/// Stacks a batch. Throws Error, naming the output, if its samples differ in shape.
StepPart stack(const Delivery& delivery, const PartShape& shape,
               const std::set<std::size_t>& ragged);

/// Its outputs, then its `valid` and its `samples` if it has them.
std::vector<Tensor*> tensors_of(StepPart& part);

/// A copy in memory of its own.
Step clone(Step step);

}  // namespace feedline
