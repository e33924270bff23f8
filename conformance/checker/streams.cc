#include "checker/streams.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace feedline::conformance {

std::string Stream::name() const { return spell_worker(share->rank, worker); }

Ids Stream::ids() const {
  Ids ids;
  ids.reserve(rows.size());
  for (const std::int32_t row : rows) ids.push_back(share->ids[row]);
  return ids;
}

bool Stream::continues_at(std::int64_t place, const Numbering& numbering) const {
  if (place == 0) return false;
  const Id number = numbering(id(place));
  const Id previous = numbering(id(place - 1));
  return number > previous && number - 1 == previous;
}

std::vector<Stream> streams_of(const Share& share, int workers) {
  std::map<std::optional<int>, std::vector<std::int32_t>> rows_by_worker;
  std::int32_t row = 0;
  for (std::int64_t index = 0; index < std::ssize(share.steps); ++index) {
    const Share::Step& step = share.steps[index];
    std::optional<int> worker = step.worker;
    if (!worker && workers > 1) worker = index % workers;
    for (auto& rows = rows_by_worker[worker]; row < step.end; ++row) rows.push_back(row);
  }
  std::vector<Stream> streams;
  for (auto& [worker, rows] : rows_by_worker) {
    if (!rows.empty()) streams.push_back({&share, worker, std::move(rows)});
  }
  return streams;
}

std::vector<Stream> streams_of(const Epoch& epoch, int workers) {
  std::vector<Stream> streams;
  for (const Share& share : epoch.shares) {
    if (!share.is_replica)
      std::ranges::move(streams_of(share, workers), std::back_inserter(streams));
  }
  return streams;
}

std::string spell_worker(int rank, std::optional<int> worker) {
  return worker ? fmt::format("worker {} of rank {}", *worker, rank) : fmt::format("rank {}", rank);
}

}  // namespace feedline::conformance
