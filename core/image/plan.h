#pragma once

#include <memory>
#include <span>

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
  DType dtype() const { return dtype_; }

  /// Requires a rectangle inside extent().
  void crop(const Rect& rect);
  void flip(bool horizontally, bool vertically);
  /// After a resize or a flip, this renders the steps so far first. The result is of type `dtype`.
  void resize(const Resampling& x, const Resampling& y, DType dtype);

  /// Writes the result to a target of this extent and these channels, and of any type. Takes one
  /// normalization for each channel, or none. The plan is spent afterwards.
  void render(const View& target, std::span<const Normalization> normalizations = {});

 private:
  void start_from(Extent extent);

  /// The source, unless there is a decoder.
  View pixels_;
  std::unique_ptr<Decoder> decoder_;
  /// Holds pixels_ once they are the plan's own.
  std::unique_ptr<Scratch> rendered_;
  Axis x_, y_;
  int channels_;
  DType dtype_;
};

}  // namespace feedline::image
