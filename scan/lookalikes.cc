#include "scan/lookalikes.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "scan/parallel.h"

namespace feedline::scan {
namespace {

constexpr int kKeyBits = 32;
/// How many entries on either side of a key are looked at.
constexpr std::ptrdiff_t kNeighbours = 16;
// These are generous, as they only choose the files that are compared closely.
constexpr int kMostThumbnailLevels = 12;
constexpr double kMostUnsharedOutline = 0.05;

using Plane = std::array<std::int16_t, std::tuple_size_v<Thumbnail::Levels>>;

/// It weighs the steps between neighbours. The levels themselves would give many photographs one
/// key, as most are bright above and dark below.
Plane random_plane(std::uint64_t number) {
  constexpr std::size_t kSide = Thumbnail::kSide;
  Plane plane{};
  const auto add_step = [&](std::size_t from, std::size_t to) {
    const int weight = static_cast<int>(hash_of({number, from, to}) % 255) - 127;
    plane[to] = static_cast<std::int16_t>(plane[to] + weight);
    plane[from] = static_cast<std::int16_t>(plane[from] - weight);
  };
  for (std::size_t i = 0; i < plane.size(); ++i) {
    if (i % kSide > 0) add_step(i - 1, i);
    if (i >= kSide) add_step(i - kSide, i);
  }
  return plane;
}

template <std::size_t Tables>
std::uint32_t key_of(const Thumbnail::Levels& levels, std::size_t table) {
  static const std::vector<Plane> planes = [] {
    std::vector<Plane> all;
    while (all.size() < Tables * kKeyBits) all.push_back(random_plane(all.size()));
    return all;
  }();
  std::uint32_t key = 0;
  for (const Plane& plane : std::span(planes).subspan(table * kKeyBits, kKeyBits)) {
    const int side = std::inner_product(plane.begin(), plane.end(), levels.begin(), 0);
    key = key << 1U | (side > 0 ? 1U : 0U);
  }
  return key;
}

}  // namespace

Lookalikes::Lookalikes(std::vector<Thumbnail::Levels> thumbnails, const ScanOptions& options)
    : thumbnails_(std::move(thumbnails)) {
  in_parallel(kTables, options, [&](std::size_t table) {
    std::vector<Entry>& entries = tables_[table];
    entries.reserve(thumbnails_.size());
    for (const Thumbnail::Levels& levels : thumbnails_) {
      entries.emplace_back(key_of<kTables>(levels, table), entries.size());
    }
    std::ranges::sort(entries);
  });
}

std::vector<Lookalikes::Match> Lookalikes::of(const Thumbnail::Levels& thumbnail) const {
  const auto is_near = [](int one, int other) {
    return std::abs(one - other) <= kMostThumbnailLevels;
  };
  std::vector<std::size_t> positions;
  for (std::size_t table = 0; table < kTables; ++table) {
    const std::vector<Entry>& entries = tables_[table];
    const Entry wanted{key_of<kTables>(thumbnail, table), 0};
    const std::ptrdiff_t at = std::ranges::lower_bound(entries, wanted) - entries.begin();
    const std::ptrdiff_t end = std::min(at + kNeighbours, std::ssize(entries));
    for (auto i = std::max<std::ptrdiff_t>(at - kNeighbours, 0); i < end; ++i) {
      const std::size_t position = entries[i].second;
      if (std::ranges::equal(thumbnail, thumbnails_[position], is_near)) {
        positions.push_back(position);
      }
    }
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());

  std::vector<Match> matches;
  for (const std::size_t position : positions) {
    const Difference difference(thumbnail, thumbnails_[position], Thumbnail::kSide);
    if (difference.unshared_detail <= kMostUnsharedOutline) {
      matches.push_back({position, difference.unshared_detail});
    }
  }
  return matches;
}

}  // namespace feedline::scan
