#pragma once

#include <cstdint>
#include <vector>

#include "operators/shared/regions.h"

namespace feedline {

/// Elements of one label that are joined by their faces.
struct MaskObject {
  std::int64_t label = 0;
  Region box;
};

/// Finds all but the background's, in the order of their first elements. Throws Error unless the
/// mask has integers or bools, and at least one axis.
std::vector<MaskObject> find_objects(const Tensor& mask, std::int64_t background);

}  // namespace feedline
