#pragma once

#include <string>

#include "image/memory/view.h"

namespace feedline::scan {

struct Picture {
  std::string path;
  /// Whether to ignore the file's EXIF orientation.
  bool as_stored = false;
  /// As it is then seen.
  image::Extent extent;
};

/// Decodes two files that have decoded before, and says whether they differ only as saving a
/// picture in another format, quality or size makes it differ. Throws Error if one now fails.
bool is_same_picture(const Picture& one, const Picture& other);

}  // namespace feedline::scan
