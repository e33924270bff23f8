#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/shared/coco_file.h"
#include "readers/shared/listing.h"
#include "scan/scan.h"
#include "scan/shards.h"

namespace feedline::scan {

struct DataSet {
  enum class Kind : std::uint8_t { kFolder, kFlatFolder, kList, kCoco, kShards };

  /// A sample's file, or its place in a shard, for messages.
  std::string place_of(std::size_t sample) const;
  /// Throws as Storage::read does.
  Blob read(std::size_t sample) const;

  Kind kind = Kind::kFolder;
  std::string path, root;
  /// What the reader would deliver, in its order.
  Listing samples;

  /// Of a folder: the classes by label, and the files that are not samples.
  std::vector<std::string> classes;
  Listing others;

  /// Its images are in the order of `samples`.
  CocoFile coco;
  std::optional<Shards> shards;
};

/// See Scan's constructor.
DataSet open_data_set(const ScanSource& source);

}  // namespace feedline::scan
