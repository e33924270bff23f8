#pragma once

#include <memory>
#include <span>
#include <vector>

#include "image/decoder.h"
#include "image/memory/view.h"
#include "image/resample.h"
#include "image/taps.h"

namespace feedline::image {

/// How the result of a plan is written.
struct Finish {
  DType dtype = DType::kUInt8;
  /// Whether the layout is CHW, not HWC.
  bool planar = false;
  /// One for each channel, or none.
  std::vector<Normalization> normalizations;
  /// The values of channels added after the image's own.
  std::vector<double> padding;
};

/// A plan's filter weights and source region, which need no pixels. The plan must outlive it.
struct Outline {
  /// `source` holds the pixels of `region`.
  Resample job(const View& source, const View& target,
               std::span<const Normalization> normalizations) const {
    return {source.flipped(mirrored_x, mirrored_y), x, y, dtype, normalizations, target, colors};
  }

  Taps x, y;
  /// The source pixels that the result depends on.
  Rect region;
  bool mirrored_x, mirrored_y;
  /// The element types before and after filtering.
  DType source_dtype, dtype;
  std::span<const ColorStep> colors;
};

/// An image with lazy operations. The methods only record steps; render() then reads just the
/// pixels that the result depends on, and writes each pixel of the result once.
class Plan {
 public:
  /// The pixels must outlive the plan.
  explicit Plan(const View& pixels);
  explicit Plan(std::unique_ptr<Decoder> decoder);

  // These describe the result of the steps recorded so far.
  Extent extent() const { return {x_.kept.size, y_.kept.size}; }
  int channels() const { return channels_; }
  DType dtype() const { return colors_.empty() ? dtype_ : colors_.back().dtype; }
  /// Whether they are just crops and flips.
  bool only_moves() const { return !x_.resampling && colors_.empty(); }

  /// Requires a rectangle inside extent().
  void crop(const Rect& rect);
  void flip(bool horizontally, bool vertically);
  /// After a resize or a colour step, this flattens the plan first. The result is of type `dtype`.
  void resize(const Resampling& x, const Resampling& y, DType dtype);
  void recolor(const ColorStep& step) { colors_.push_back(step); }

  /// Renders the steps so far and makes that the plan's source. The plan owns the returned pixels.
  View flatten();

  /// Writes the result to a target of any type that matches extent() and channels(). Takes one
  /// normalization for each channel, or none. The plan cannot be used afterwards.
  void render(const View& target, std::span<const Normalization> normalizations = {});

  // These let a GPU do the work of render(). They require a result that is not empty.
  Outline outline() const;
  /// Null unless the source is still encoded.
  Decoder* decoder() { return decoder_.get(); }
  /// Returns a region of the source, decoding it if need be. The plan cannot be used afterwards.
  View read(const Rect& region) {
    return decoder_ ? decoder_->read(region) : pixels_.cropped(region);
  }

 private:
  void start_from(Extent extent);

  /// The source, unless there is a decoder.
  View pixels_;
  std::unique_ptr<Decoder> decoder_;
  /// Owns the memory of pixels_ after flatten().
  std::unique_ptr<Scratch> rendered_;
  Axis x_, y_;
  int channels_;
  /// The type before the colour steps. They run last, as they commute with cropping and flipping.
  DType dtype_;
  std::vector<ColorStep> colors_;
};

}  // namespace feedline::image
