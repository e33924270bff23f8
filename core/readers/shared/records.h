#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "readers/shared/shard.h"

// The framing of TFRecord and RecordIO files. A span is a whole record with its frame. Listing
// throws Error if a file is cut off or damaged, or if an index does not cover it.
namespace feedline {

bool starts_as_tfrecord(std::string_view start);
ShardIndex index_tfrecord(Shard& shard);
/// From a file of DALI's tfrecord2idx.
ShardIndex parse_tfrecord_index(IndexText text, std::uint64_t shard_bytes);
/// The record's data. Throws BadSample if that fails its checksum, and Error if the span is no
/// record.
std::string_view open_tfrecord(std::string_view span);

bool starts_as_recordio(std::string_view start);
ShardIndex index_recordio(Shard& shard);
/// The sorted offsets in an MXNet .idx file.
std::vector<std::uint64_t> parse_recordio_index(IndexText text);
/// The record's data, in `joined` if it was stored in pieces. Throws Error if the span is no
/// record.
std::string_view open_recordio(std::string_view span, std::string& joined);

/// What im2rec puts in a record.
struct ImageRecord {
  /// The bytes of one or more floats.
  std::string_view labels;
  std::string_view image;
};
/// The result points into `data`. Throws BadSample if that is too short.
ImageRecord split_image_record(std::string_view data);

}  // namespace feedline
