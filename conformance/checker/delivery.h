#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "history/history.h"

namespace feedline::conformance {

/// Whether a row is real data, that is, not marked as filler by the loader.
bool is_data(const Batch& batch, std::size_t row);

/// What a training step would learn from: the rows of a reply that are not filler.
struct Delivery {
  explicit Delivery(const Reply& reply);

  bool operator==(const Delivery&) const = default;
  /// Describes the difference from `other`, such as "gave [1] where SOURCE gave [0]".
  std::string contrast(const Delivery& other, std::string_view source) const;

  bool stopped;
  Ids ids;
  std::vector<std::vector<std::int64_t>> draws;
};

}  // namespace feedline::conformance
