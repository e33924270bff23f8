#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "feedline/export.h"
#include "feedline/tensor.h"

namespace feedline {

namespace transforms {
class Recipe;
}

/// The "transform" operator's work on one image, outside any pipeline: torchvision's transforms, in
/// Pillow's arithmetic. A result is a pure function of the image and the `key` of its random draws,
/// has the layout CHW, and owns its memory.
///
/// It is immutable and its copies share the recipe, so any thread may use it. Where an image does
/// not suit a step, as when it is smaller than a crop, a call throws Error of ErrorKind::kValue.
class FEEDLINE_EXPORT Transform {
 public:
  /// Takes the JSON that Python's `feedline.compile` makes. Throws Error if it is not that.
  explicit Transform(std::string_view recipe);

  /// Takes uint8 pixels of layout HWC, with the recipe's number of channels.
  Tensor of_pixels(const TensorView& pixels, std::uint64_t key) const;
  /// Decodes an image file to RGB as Pillow does, and so ignores EXIF. Throws Error of
  /// ErrorKind::kType for a file that Pillow might read in another way, and of ErrorKind::kRuntime
  /// for a damaged one.
  Tensor of_file(std::span<const std::uint8_t> file, std::uint64_t key) const;

 private:
  std::shared_ptr<const transforms::Recipe> recipe_;
};

}  // namespace feedline
