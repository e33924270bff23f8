#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "feedline/types.h"
#include "image/codecs/codec.h"
#include "image/exif.h"
#include "image/memory/scratch.h"
#include "image/memory/view.h"

namespace feedline::image {

struct DecodeOptions {
  /// kAnyData keeps the file's own channels, alpha included; the others drop alpha.
  ColorSpace color = ColorSpace::kRgb;
  bool adjust_orientation = true;
  std::int64_t max_pixels = kMaxPixels;
  /// Whether a GPU may do the decoding.
  bool on_gpu = false;
  /// White is its largest value, or 1 for a float.
  DType dtype = DType::kUInt8;
  /// Whether to give the file's own numbers instead, as for a mask. Requires kAnyData.
  bool is_stored = false;
};

/// An encoded image whose size is known and whose pixels are not yet decoded. Its coordinates are
/// those of the upright image. The file's bytes must outlive it.
class Decoder {
 public:
  /// Detects the format from the content and reads the header. Throws BadSample for an unknown
  /// format, a bad header, a truncated JPEG, or too many pixels.
  Decoder(Bytes file, const DecodeOptions& options);

  Extent extent() const { return extent_; }
  int channels() const { return channels_; }
  DType dtype() const { return dtype_; }

  /// Decodes a region inside the image to pixels that live as long as the decoder. Call it at
  /// most once. Throws BadSample for any damage that a full decode would find, even elsewhere.
  View read(const Rect& region);
  /// Throws whatever read() would. Call it instead of read() when the pixels are not needed.
  void check();

  /// The file, if it is a JPEG that a GPU may decode to RGB in place of read(). Otherwise empty.
  Bytes jpeg_for_gpu() const { return jpeg_for_gpu_; }
  /// Maps a region of the upright image to the file's own orientation.
  Rect as_stored(const Rect& region) const;
  /// Applies the orientation and colour space. With jpeg_for_gpu(), `stored` may be GPU memory.
  View as_asked(const View& stored);

 private:
  View in_color_space(const View& stored);
  View in_dtype(const View& stored);

  Scratch converted_;
  /// Only for another type than uint8.
  std::unique_ptr<std::array<Scratch, 2>> retyped_;
  std::unique_ptr<Codec> codec_;
  Bytes jpeg_for_gpu_;
  ColorSpace color_;
  DType dtype_;
  bool is_stored_;
  Orientation orientation_;
  Extent extent_;
  int channels_ = 0;
};

}  // namespace feedline::image
