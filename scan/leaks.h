#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "scan/data_set.h"
#include "scan/inspection.h"
#include "scan/scan.h"
#include "scan/thumbnail.h"

namespace feedline::scan {

struct Split {
  const DataSet& data;
  std::span<const Content> contents;
  /// One for each sample, or none if only equal bytes count.
  std::span<const Thumbnail> thumbnails;
};

/// A sample of each of two splits.
struct SharedImage {
  std::size_t sample = 0, other = 0;
  bool has_same_bytes = false;
};

/// Names every sample of either split that has a copy in the other, in the order of the first. It
/// does not list every pair, as a thousand copies on each side would make a million.
std::vector<SharedImage> find_shared_images(const Split& first, const Split& second,
                                            const ScanOptions& options);

}  // namespace feedline::scan
