#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "image/memory/view.h"
#include "scan/data_set.h"
#include "scan/scan.h"
#include "scan/thumbnail.h"

namespace feedline::scan {

/// What is kept of every file, so it is small.
struct Content {
  /// 128 bits, so that equal hashes can be taken for equal bytes.
  using Hash = std::array<std::uint64_t, 2>;

  Hash hash{};
  /// Upright. Empty unless the file decodes.
  image::Extent extent;

  bool decodes() const { return extent.width > 0; }
};

struct Inspection {
  Content content;
  std::optional<Thumbnail> thumbnail;
  std::uint64_t bytes = 0;
  std::optional<Problem> problem;
  /// It does not name the file, so that many files can share it.
  std::string detail;
};

/// Reads and decodes one file, as a pipeline would. Throws Error if the system fails.
Inspection inspect_sample(const DataSet& data, std::size_t sample, const ScanOptions& options);

/// Finds a problem if a file that is no sample, at `name` under the root, is an image.
Inspection inspect_other(const DataSet& data, std::string_view name);

}  // namespace feedline::scan
