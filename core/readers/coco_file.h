#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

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
  };

  std::vector<Image> images;
  /// A deque grows without holding two copies.
  std::deque<Annotation> annotations;
  std::vector<std::int32_t> category_ids;
};

/// Throws Error naming the file and, where one is at fault, the record.
CocoFile parse_coco(const std::string& path);

}  // namespace feedline
