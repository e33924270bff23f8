#include "checker/shards.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "checker/streams.h"

namespace feedline::conformance {
namespace {

Shards named_shards(const Job& job, const std::vector<Arrival>& arrivals) {
  std::map<std::int32_t, std::vector<std::int32_t>> by_file;
  for (std::int32_t index = 0; index < std::ssize(arrivals); ++index) {
    by_file[arrivals[index].file].push_back(index);
  }
  Shards shards;
  for (auto& [file, indices] : by_file) shards.push_back(std::move(indices));
  std::ranges::sort(shards, precedes_naturally, [&](const auto& indices) {
    return std::string_view(job.files[arrivals[indices[0]].file]);
  });
  return shards;
}

/// Cuts the ids wherever their reader changes, or their place jumps by more than a shuffle buffer
/// explains. A cut that is missed only weakens the evidence, so this errs towards too few.
Shards inferred_shards(const std::vector<Arrival>& arrivals) {
  constexpr std::int32_t kLeastShard = 5;
  const auto count = static_cast<std::int32_t>(arrivals.size());
  std::vector<std::int32_t> strides;
  for (std::int32_t index = 1; index < count; ++index) {
    if (arrivals[index].reader != arrivals[index - 1].reader) continue;
    strides.push_back(std::abs(arrivals[index].place - arrivals[index - 1].place));
  }
  if (strides.empty()) return {};
  const auto middle = strides.begin() + std::ssize(strides) / 2;
  std::ranges::nth_element(strides, middle);
  // A buffer's delays are geometric, so the longest grows with the logarithm of their number.
  const double jump = *middle * (2 + 0.75 * std::log(count));

  // The median of a few neighbours keeps a shard's edge, and ignores a sample that was held back.
  const auto smoothed = [&](std::int32_t index) {
    std::array<std::int32_t, kLeastShard> places{};
    const std::int32_t first = std::clamp(index - kLeastShard / 2, 0, count - kLeastShard);
    std::ranges::transform(std::span(arrivals).subspan(first, kLeastShard), places.begin(),
                           &Arrival::place);
    std::ranges::sort(places);
    return places[kLeastShard / 2];
  };
  Shards shards;
  std::int32_t covered = 0;
  for (std::int32_t first = 0, index = 1; index <= count; ++index) {
    if (index < count && arrivals[index].reader == arrivals[index - 1].reader &&
        std::abs(smoothed(index) - smoothed(index - 1)) <= jump) {
      continue;
    }
    if (index - first >= kLeastShard) {
      std::vector<std::int32_t>& indices = shards.emplace_back(index - first);
      std::iota(indices.begin(), indices.end(), first);
      covered += index - first;
    }
    first = index;
  }
  return covered >= count - count / 4 ? shards : Shards();
}

}  // namespace

std::vector<Arrival> arrivals_in(const Epoch& epoch, const Numbering& numbering) {
  std::vector<Arrival> arrivals;
  arrivals.reserve(epoch.distinct);
  for (const Stream& stream : streams_of(epoch, /*workers=*/0)) {
    const Share& share = *stream.share;
    for (std::int32_t place = 0; place < stream.size(); ++place) {
      const std::int32_t row = stream.rows[place];
      if (share.repeats[row]) continue;
      arrivals.push_back({numbering(share.ids[row]), share.ids[row],
                          Reader(share.rank, stream.worker), place,
                          share.files.empty() ? -1 : share.files[row]});
    }
  }
  std::ranges::sort(arrivals, {}, &Arrival::number);
  return arrivals;
}

Shards shards_among(const Job& job, const std::vector<Arrival>& arrivals) {
  const bool named =
      std::ranges::all_of(arrivals, [](const Arrival& arrival) { return arrival.file >= 0; });
  return named ? named_shards(job, arrivals) : inferred_shards(arrivals);
}

}  // namespace feedline::conformance
