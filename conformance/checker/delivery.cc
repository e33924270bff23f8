#include "checker/delivery.h"

#include <fmt/format.h>

#include "checker/check.h"

namespace feedline::conformance {

bool is_data(const Batch& batch, std::size_t row) {
  return row >= batch.valid.size() || batch.valid[row];
}

Delivery::Delivery(const Reply& reply) : stopped(reply.outcome == Outcome::kStop) {
  for (const Batch& batch : reply.batches) {
    for (std::size_t row = 0; row < batch.ids.size(); ++row) {
      if (!is_data(batch, row)) continue;
      ids.push_back(batch.ids[row]);
      if (row < batch.draws.size()) draws.push_back(batch.draws[row]);
    }
  }
}

std::string Delivery::contrast(const Delivery& other, std::string_view source) const {
  if (ids == other.ids && draws != other.draws) {
    return fmt::format("gave {} with other random draws than {} did", spell(ids), source);
  }
  const auto did = [](const Delivery& one) {
    return one.stopped ? "stopped" : "gave " + spell(one.ids);
  };
  return fmt::format("{} where {} {}", did(*this), source, did(other));
}

}  // namespace feedline::conformance
