#pragma once

#include "image/memory/bytes.h"
#include "image/memory/view.h"

namespace feedline::image {

enum class Values : std::uint8_t {
  kBytes,
  /// Where the file has more than 8 bits, they are scaled to 16.
  kDeep,
  /// Nothing is scaled, and a palette is not applied.
  kStored,
};

/// Decodes one file of one format, exactly as it is stored. Decoder adds orientation, colour
/// conversion and limits. To add a format, implement this and add a row to formats.cc.
class Codec {
 public:
  struct Header {
    Extent extent;
    /// 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
    int channels = 0;
    /// The EXIF data, starting at its TIFF header. Empty if the file has none.
    Bytes exif;
    /// EXIF's code for it, if the format says it in a way of its own. Otherwise 0.
    int orientation = 0;
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Call it before the header is read.
  void ask_for(Values values) { values_ = values; }
  /// Called first, once. Allocates nothing in proportion to the image's area.
  virtual Header read_header() = 0;
  /// Called at most once. Returns the uint8 or uint16 pixels of `region`, exactly as a full decode
  /// would, in memory that the codec owns. With `luma_suffices`, a colour image may come back as
  /// one channel. A damaged file must be refused whichever region is asked for.
  virtual View read(const Rect& region, bool luma_suffices) = 0;
  /// Whether the file is a JPEG that a GPU may decode in place of read(). Requires the header.
  virtual bool suits_gpu() const { return false; }

 protected:
  Values values() const { return values_; }

 private:
  Values values_ = Values::kBytes;
};

}  // namespace feedline::image
