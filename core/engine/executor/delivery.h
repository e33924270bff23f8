#pragma once

#include <cstddef>
#include <vector>

#include "feedline/pipeline.h"

namespace feedline {

/// A finished batch.
struct Delivery {
  struct Skip {
    std::size_t row;
    SkippedSample what;
  };

  /// Empty if every row was skipped and no other sample could replace them.
  Outputs outputs;
  std::size_t rows = 0;
  std::vector<Skip> skips;
};

}  // namespace feedline
