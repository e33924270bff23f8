#include "engine/checkpoint/listings.h"

#include <utility>

namespace feedline {

void Listings::swap() {
  if (plan_.order) return;  // Format 1 had none.
  if (spares_.empty()) {
    std::vector<Spare> found;
    for (PlannedCall& planned : plan_.operators) {
      auto reader = planned.reader != nullptr ? planned.reader->as_listed_by_format_1() : nullptr;
      if (!reader) continue;
      const auto order = shard_order_of(Arguments(*planned.call), reader->size(), batch_size_);
      found.push_back({&planned, std::move(reader), order});
    }
    spares_ = std::move(found);
  }
  for (auto& [planned, reader, order] : spares_) {
    planned->op.swap(reader);
    planned->order.swap(order);
    planned->reader = static_cast<const Reader*>(planned->op.get());
  }
  of_format_1_ = !spares_.empty() && !of_format_1_;
}

}  // namespace feedline
