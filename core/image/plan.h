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

/// A plan worked out, as far as it can be without the pixels. The plan must outlive it.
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
  /// Before and after filtering.
  DType source_dtype, dtype;
  std::span<const ColorStep> colors;
};

/// An image and what is to be done to it. The steps only take notes; render() then reads just the
/// pixels that the result depends on, and writes each pixel of the result once.
class Plan {
 public:
  /// The pixels must outlive the plan.
  explicit Plan(const View& pixels);
  explicit Plan(std::unique_ptr<Decoder> decoder);

  // Of the result so far.
  Extent extent() const { return {x_.kept.size, y_.kept.size}; }
  int channels() const { return channels_; }
  DType dtype() const { return colors_.empty() ? dtype_ : colors_.back().dtype; }

  /// Requires a rectangle inside extent().
  void crop(const Rect& rect);
  void flip(bool horizontally, bool vertically);
  /// After a resize or a colour step, this flattens the plan first. The result is of type `dtype`.
  void resize(const Resampling& x, const Resampling& y, DType dtype);
  void recolor(const ColorStep& step) { colors_.push_back(step); }

  /// Renders the steps so far, and starts afresh from the result, which lasts as long as the plan.
  View flatten();

  /// Writes the result to a target of this extent and these channels, and of any type. Takes one
  /// normalization for each channel, or none. The plan is spent afterwards.
  void render(const View& target, std::span<const Normalization> normalizations = {});

  // The parts of render(), for a GPU to finish. They require a result that is not empty.
  Outline outline() const;
  /// Null unless the source is still encoded.
  Decoder* decoder() { return decoder_.get(); }
  /// The source's pixels. The plan is spent afterwards.
  View read(const Rect& region) {
    return decoder_ ? decoder_->read(region) : pixels_.cropped(region);
  }

 private:
  void start_from(Extent extent);
  bool only_moves() const { return !x_.resampling && colors_.empty(); }

  /// The source, unless there is a decoder.
  View pixels_;
  std::unique_ptr<Decoder> decoder_;
  /// Holds pixels_ once they are the plan's own.
  std::unique_ptr<Scratch> rendered_;
  Axis x_, y_;
  int channels_;
  /// Before the colour steps, which come last: cropping and flipping commute with them.
  DType dtype_;
  std::vector<ColorStep> colors_;
};

}  // namespace feedline::image
