#pragma once

#include <optional>
#include <string>
#include <vector>

#include "feedline/tensor.h"

namespace feedline {

/// A column for "readers.table". The graph shares the tensors, which must be in host memory and
/// must not be written to afterwards.
struct TableColumn {
  std::string name;
  /// Without `offsets`, its first axis is the table's rows. Text has the layout kTextLayout.
  Tensor values;
  /// For rows of different lengths, as in Arrow: int64, with one more than there are rows. Row `i`
  /// is from `offsets[i]` up to `offsets[i + 1]` on the first axis of `values`.
  std::optional<Tensor> offsets;
};

using Table = std::vector<TableColumn>;

}  // namespace feedline
