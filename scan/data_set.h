#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "readers/shared/coco_file.h"
#include "readers/shared/listing.h"

namespace feedline::scan {

struct DataSet {
  enum class Kind : std::uint8_t { kFolder, kFlatFolder, kList, kCoco };

  Kind kind = Kind::kFolder;
  std::string path, root;
  /// What the reader would deliver, in its order.
  Listing samples;

  /// Of a folder: the classes by label, and the files that are not samples.
  std::vector<std::string> classes;
  Listing others;

  /// Its images are in the order of `samples`.
  CocoFile coco;
};

/// See Scan's constructor.
DataSet open_data_set(const std::string& path, const std::string& root);

}  // namespace feedline::scan
