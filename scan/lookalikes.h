#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "scan/scan.h"
#include "scan/thumbnail.h"

namespace feedline::scan {

/// Finds the thumbnails that are nearly equal to a given one, at a cost that does not depend on how
/// many are alike.
///
/// Each bit of a key says on which side of a random plane a thumbnail lies, so close thumbnails
/// share a long prefix, and are neighbours once the keys are sorted. One early bit may differ by
/// chance, so there are several tables, each with its own planes. This is Charikar's method.
class Lookalikes {
 public:
  struct Match {
    std::size_t position = 0;
    double unshared_detail = 0;
  };

  /// Builds the tables. Throws what the options' callbacks throw.
  Lookalikes(std::vector<Thumbnail::Levels> thumbnails, const ScanOptions& options);

  /// In the order of their positions. Any thread may call this.
  std::vector<Match> of(const Thumbnail::Levels& thumbnail) const;

 private:
  static constexpr std::size_t kTables = 12;
  /// A key, and the position of its thumbnail.
  using Entry = std::pair<std::uint32_t, std::uint32_t>;

  std::vector<Thumbnail::Levels> thumbnails_;
  std::array<std::vector<Entry>, kTables> tables_;
};

}  // namespace feedline::scan
