#include "image/plan.h"

#include <utility>

namespace feedline::image {
namespace {

void crop_axis(Axis& axis, int first, int size) {
  axis.kept = {axis.kept.first + (axis.reversed ? axis.kept.size - first - size : first), size};
}

void resize_axis(Axis& axis, const Resampling& resampling) {
  axis = {.window = axis.kept,
          .mirrored = axis.reversed,
          .resampling = resampling,
          .kept = {0, resampling.size}};
}

}  // namespace

Plan::Plan(const View& pixels) : pixels_(pixels), channels_(pixels.channels), dtype_(pixels.dtype) {
  start_from(pixels.extent);
}

Plan::Plan(std::unique_ptr<Decoder> decoder)
    : decoder_(std::move(decoder)), channels_(decoder_->channels()), dtype_(decoder_->dtype()) {
  start_from(decoder_->extent());
}

void Plan::start_from(Extent extent) {
  x_ = {.window = {0, extent.width}, .kept = {0, extent.width}};
  y_ = {.window = {0, extent.height}, .kept = {0, extent.height}};
}

void Plan::crop(const Rect& rect) {
  crop_axis(x_, rect.x, rect.width);
  crop_axis(y_, rect.y, rect.height);
}

void Plan::flip(bool horizontally, bool vertically) {
  x_.reversed ^= horizontally;
  y_.reversed ^= vertically;
}

void Plan::resize(const Resampling& x, const Resampling& y, DType dtype) {
  if (!only_moves()) flatten();
  resize_axis(x_, x);
  resize_axis(y_, y);
  dtype_ = dtype;
}

View Plan::flatten() {
  auto scratch = std::make_unique<Scratch>();
  const View pixels = scratch->image(extent(), channels_, dtype());
  render(pixels);
  *this = Plan(pixels);
  rendered_ = std::move(scratch);
  return pixels;
}

Outline Plan::outline() const {
  Taps x(x_), y(y_);
  const Rect region{x.needed.first, y.needed.first, x.needed.size, y.needed.size};
  const DType source_dtype = decoder_ ? decoder_->dtype() : pixels_.dtype;
  return {std::move(x), std::move(y), region, x_.mirrored,
          y_.mirrored,  source_dtype, dtype_, colors_};
}

void Plan::render(const View& target, std::span<const Normalization> normalizations) {
  if (extent().area() == 0 || channels_ == 0) {
    if (decoder_) decoder_->check();
    return;
  }
  const bool copies = only_moves() && normalizations.empty() && target.dtype == dtype_;
  if (copies) {
    // Bytes are mirrored and split into planes faster by the resampler's shuffles than one by one.
    const bool may_shuffle = dtype_ == DType::kUInt8 && (x_.reversed || !target.has_packed_rows());
    const Rect region{x_.kept.first, y_.kept.first, x_.kept.size, y_.kept.size};
    if (!may_shuffle) return copy(read(region).flipped(x_.reversed, y_.reversed), target);
  }
  const Outline steps = outline();
  const View source = read(steps.region);
  const Resample job = steps.job(source, target, normalizations);
  const bool shuffles = x_.reversed || (source.has_packed_rows() && !target.has_packed_rows());
  if (!copies || (shuffles && suits_bytes(job))) return resample(job);
  copy(source.flipped(x_.reversed, y_.reversed), target);
}

}  // namespace feedline::image
