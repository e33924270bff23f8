#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "readers/shared/coco_mask.h"

namespace feedline {

/// What a COCO annotation file says about detection, in the file's order.
struct CocoFile {
  struct Image {
    std::int64_t id = 0;
    std::string file_name;
    /// Zero if not given.
    float width = 0, height = 0;
  };
  struct Annotation {
    std::int64_t image_id = 0;
    /// x, y, width and height, in pixels.
    std::array<float, 4> box{};
    std::int32_t category_id = 0;
    bool is_crowd = false;
    /// Used only in messages. Negative if the annotation has no integer id.
    std::int64_t id = -1;
  };

  std::vector<Image> images;
  /// Unlike a vector, a deque grows without briefly holding two copies.
  std::deque<Annotation> annotations;
  /// If they were asked for, one for each annotation.
  std::deque<CocoMask> masks;
  std::vector<std::int32_t> category_ids;
};

/// Throws Error naming the file and, where one is at fault, the record.
CocoFile parse_coco(const std::string& path, bool with_masks = false);

/// Names an annotation for a message, such as `"annotations"[4], id 17`.
std::string name_of_annotation(const CocoFile& file, std::size_t index);

/// Visits each annotation that has a missing image, a negative size or an unknown category, with a
/// message. Unless `needs_categories`, a file that lists no categories may use any.
void for_each_bad_annotation(
    const CocoFile& file, bool needs_categories,
    const std::function<void(std::size_t index, const std::string& fault)>& visit);

}  // namespace feedline
