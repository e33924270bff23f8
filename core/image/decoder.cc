#include "image/decoder.h"

#include <utility>

#include "base/fail.h"
#include "image/codecs/formats.h"
#include "image/color_space.h"

namespace feedline::image {

Decoder::Decoder(Bytes file, const DecodeOptions& options)
    : codec_(open_codec(file)), color_(options.color) {
  const Codec::Header header = codec_->read_header();
  extent_ = header.extent;
  if (extent_.width <= 0 || extent_.height <= 0) fail_to_decode("image", "it has no pixels");
  if (extent_.area() > options.max_pixels) {
    fail_sample("the image is {}x{}, over the limit of {} pixels; raise `max_pixels` to decode it",
                extent_.width, extent_.height, options.max_pixels);
  }
  if (options.adjust_orientation) orientation_ = read_orientation(header.exif);
  if (orientation_.transpose) std::swap(extent_.width, extent_.height);
  channels_ = color_ == ColorSpace::kAnyData ? header.channels
              : color_ == ColorSpace::kGray  ? 1
                                             : 3;
  const bool is_rgb = color_ == ColorSpace::kRgb || color_ == ColorSpace::kBgr;
  if (options.on_gpu && is_rgb && codec_->suits_gpu()) jpeg_for_gpu_ = file;
}

View Decoder::read(const Rect& region) {
  return as_asked(codec_->read(as_stored(region), color_ == ColorSpace::kGray));
}

void Decoder::check() { read({0, 0, 1, 1}); }

Rect Decoder::as_stored(const Rect& region) const {
  const auto [transpose, flip_x, flip_y] = orientation_;
  Rect stored = region;
  if (flip_x) stored.x = extent_.width - region.x - region.width;
  if (flip_y) stored.y = extent_.height - region.y - region.height;
  return transpose ? Rect{stored.y, stored.x, stored.height, stored.width} : stored;
}

View Decoder::as_asked(const View& stored) {
  const auto [transpose, flip_x, flip_y] = orientation_;
  const View view = in_color_space(stored);
  return (transpose ? view.transposed() : view).flipped(flip_x, flip_y);
}

View Decoder::in_color_space(const View& stored) {
  const bool grey = stored.channels < 3;
  if (color_ == ColorSpace::kAnyData) return stored;
  return grey ? convert(stored.with_channels(0, 1), ColorSpace::kGray, color_, converted_)
              : convert(stored.with_channels(0, 3), ColorSpace::kRgb, color_, converted_);
}

}  // namespace feedline::image
