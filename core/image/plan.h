#pragma once

#include <memory>
#include <span>
#include <vector>

#include "image/decoder.h"
#include "image/resample.h"
#include "image/taps.h"
#include "image/view.h"

namespace feedline::image {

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
