#include "planted/gather.h"

#include "planted/quirk.h"

namespace feedline::conformance {

Ids gather_ids(const Workload& workload) {
  const std::int64_t ranks = workload.ranks;
  const std::int64_t each =
      (workload.size + (has("gather_drops_remainder") ? 0 : ranks - 1)) / ranks;
  Ids merged(each * ranks);
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    for (std::int64_t i = 0; i < each; ++i) {
      const std::int64_t dealt = i * ranks + rank;
      merged[has("gather_joins_strides") ? rank * each + i : dealt] = dealt % workload.size;
    }
  }
  if (!has("gather_keeps_padding") && std::ssize(merged) > workload.size) {
    merged.resize(workload.size);
  }
  return merged;
}

}  // namespace feedline::conformance
