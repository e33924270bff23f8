#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace feedline {

/// The pixels of one COCO annotation.
struct CocoMask {
  /// The largest size of a polygon's coordinate. The time to draw one grows with its outline.
  static constexpr float kFarthest = 1e5;

  /// Each has x and y in turn.
  std::vector<std::vector<float>> polygons;
  /// Or else the lengths of the runs outside and inside it in turn, down each column from the left.
  std::vector<std::uint32_t> runs;

  /// Raises its pixels in an image to at least `label`. Throws Error if the runs are another
  /// size's.
  void paint(std::int32_t label, std::int64_t width, std::int64_t height,
             std::span<std::int32_t> image) const;
};

/// Decodes the text that COCO's tools write for "counts". Throws Error if it is damaged.
std::vector<std::uint32_t> parse_coco_runs(std::string_view text);

}  // namespace feedline
