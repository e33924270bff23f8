#include "image/decoder.h"

#include <utility>
#include <vector>

#include "base/dispatch.h"
#include "base/fail.h"
#include "image/codecs/formats.h"
#include "image/color_space.h"
#include "image/plan.h"

namespace feedline::image {
namespace {

void require_fit(const View& stored, DType dtype) {
  const double most = is_integer(dtype) ? white_of(dtype) : UINT16_MAX;
  for (int y = 0; most < white_of(stored.dtype) && y < stored.extent.height; ++y) {
    for (int i = 0; i < stored.extent.width * stored.channels; ++i) {
      const int x = i / stored.channels, c = i % stored.channels;
      const int value = stored.dtype == DType::kUInt8 ? *stored.at<std::uint8_t>(x, y, c)
                                                      : *stored.at<std::uint16_t>(x, y, c);
      if (value > most)
        fail("the mask has the value {}, which no {} holds; give a wider `dtype`", value,
             name_of(dtype));
    }
  }
}

}  // namespace

Decoder::Decoder(Bytes file, const DecodeOptions& options)
    : codec_(open_codec(file)),
      color_(options.color),
      dtype_(options.dtype),
      is_stored_(options.is_stored) {
  codec_->ask_for(is_stored_                ? Values::kStored
                  : dtype_ == DType::kUInt8 ? Values::kBytes
                                            : Values::kDeep);
  const Codec::Header header = codec_->read_header();
  extent_ = header.extent;
  if (extent_.width <= 0 || extent_.height <= 0) fail_to_decode("image", "it has no pixels");
  if (extent_.area() > options.max_pixels) {
    fail_sample("the image is {}x{}, over the limit of {} pixels; raise `max_pixels` to decode it",
                extent_.width, extent_.height, options.max_pixels);
  }
  if (options.adjust_orientation) {
    orientation_ = header.orientation != 0 ? orientation_of_code(header.orientation)
                                           : read_orientation(header.exif);
  }
  if (orientation_.transpose) std::swap(extent_.width, extent_.height);
  channels_ = color_ == ColorSpace::kAnyData ? header.channels
              : color_ == ColorSpace::kGray  ? 1
                                             : 3;
  const bool is_rgb = color_ == ColorSpace::kRgb || color_ == ColorSpace::kBgr;
  if (options.on_gpu && is_rgb && dtype_ == DType::kUInt8 && codec_->suits_gpu())
    jpeg_for_gpu_ = file;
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
  const View view = stored.dtype == DType::kUInt8 && dtype_ == DType::kUInt8
                        ? in_color_space(stored)
                        : in_dtype(stored);
  if (view.channels != channels_)
    fail_to_decode("image", "it has other channels than its header says");
  return (transpose ? view.transposed() : view).flipped(flip_x, flip_y);
}

View Decoder::in_dtype(const View& stored) {
  retyped_ = std::make_unique<std::array<Scratch, 2>>();
  const auto room_for = [&](const View& like) {
    return (*retyped_)[0].image(like.extent, like.channels, dtype_);
  };
  if (is_stored_) {
    const View result = room_for(stored);
    require_fit(stored, dtype_);
    Plan(stored).render(result);
    return result;
  }
  const auto scaled = [](const View& from, double gain, const View& to) {
    Plan(from).render(to, std::vector<Normalization>(from.channels, {0, static_cast<float>(gain)}));
  };
  // The colour spaces are defined on levels up to 255.
  View levels = stored;
  if (color_ == ColorSpace::kYCbCr || (color_ == ColorSpace::kGray && stored.channels >= 3)) {
    levels = (*retyped_)[1].image(stored.extent, stored.channels, DType::kFloat32);
    scaled(stored, 255 / white_of(stored.dtype), levels);
  }
  const View colored = in_color_space(levels);
  const View result = room_for(colored);
  scaled(colored, white_of(dtype_) / (levels.dtype == DType::kUInt16 ? UINT16_MAX : 255), result);
  return result;
}

View Decoder::in_color_space(const View& stored) {
  const bool grey = stored.channels < 3;
  if (color_ == ColorSpace::kAnyData) return stored;
  return grey ? convert(stored.with_channels(0, 1), ColorSpace::kGray, color_, converted_)
              : convert(stored.with_channels(0, 3), ColorSpace::kRgb, color_, converted_);
}

}  // namespace feedline::image
