#pragma once

#include <cstddef>

#include "image/memory/view.h"
#include "scan/data_set.h"

namespace feedline::scan {

struct Picture {
  const DataSet& data;
  std::size_t sample = 0;
  /// Whether to ignore the file's EXIF orientation.
  bool as_stored = false;
  /// As it is then seen.
  image::Extent extent;
};

/// Decodes two files that have decoded before, and says whether they differ only as saving a
/// picture in another format, quality or size makes it differ. Throws Error if one now fails.
bool is_same_picture(const Picture& one, const Picture& other);

}  // namespace feedline::scan
