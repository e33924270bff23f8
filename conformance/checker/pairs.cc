// Two random operations that were asked to go together draw alike for every sample.

#include <fmt/format.h>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

void observe_pairs(const Moment& now) {
  for (const Batch& batch : now.reply.batches) {
    Ids apart;
    for (std::size_t row = 0; row < batch.ids.size(); ++row) {
      const bool has_two = row < batch.draws.size() && batch.draws[row].size() == 2;
      if (!has_two || batch.draws[row][0] != batch.draws[row][1]) apart.push_back(batch.ids[row]);
    }
    if (apart.empty()) continue;
    now.report("field-mismatch",
               fmt::format("did not crop both copies alike, for samples {}", spell(apart)), apart);
  }
}

}  // namespace

std::unique_ptr<Check> check_pairs() { return std::make_unique<Stateless<observe_pairs>>(); }

}  // namespace feedline::conformance
