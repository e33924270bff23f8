#pragma once

#include "image/memory/bytes.h"
#include "image/memory/view.h"

namespace feedline::image {

/// One opened file of one format, as it is stored. Orientation, colour conversion and limits are
/// the Decoder's business. A new format is one of these and a row in formats.cc.
class Codec {
 public:
  struct Header {
    Extent extent;
    /// Grey, grey and alpha, RGB or RGBA.
    int channels = 0;
    /// From the TIFF header on; empty if there is none.
    Bytes exif;
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Called first, once. Allocates nothing in proportion to the image's area.
  virtual Header read_header() = 0;
  /// Called at most once. The 8-bit pixels of `region`, exactly as a whole decode gives them, in
  /// memory that the codec owns. With `luma_suffices` it may give one channel of a colour image.
  /// Whether it refuses the file must not depend on the region.
  virtual View read(const Rect& region, bool luma_suffices) = 0;
  /// Whether the file is a JPEG that a GPU may decode in place of read(). Requires the header.
  virtual bool suits_gpu() const { return false; }
};

}  // namespace feedline::image
