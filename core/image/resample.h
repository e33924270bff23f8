#pragma once

#include <span>

#include "image/color.h"
#include "image/memory/view.h"
#include "image/taps.h"

namespace feedline::image {

/// What becomes of one channel's values.
struct Normalization {
  float mean = 0;
  float scale = 1;

  /// Subtracting first leaves no multiply-add that only some machines would fuse.
  float operator()(float value) const { return (value - mean) * scale; }
};

/// Filter `source` along both axes, round to `dtype`, change the colours, normalise, and convert to
/// the target's type.
struct Resample {
  /// Exactly the pixels that the taps need.
  View source;
  const Taps& x;
  const Taps& y;
  DType dtype;
  /// One for each channel, or none.
  std::span<const Normalization> normalizations;
  /// As many pixels as the taps have outputs, and the source's channels.
  View target;
  std::span<const ColorStep> colors;

  Normalization normalization(int channel) const {
    return normalizations.empty() ? Normalization{} : normalizations[channel];
  }
};

/// By the faster of the two below that can do the job.
void resample(const Resample& job);

/// In floating point, for any type and size.
void resample_floats(const Resample& job);
/// Normalises a row whose colours are final, and converts it into row `y` of the target.
void store_row(const Resample& job, int y, ColorRow& row);

/// Whether resample_bytes can do the job: 8 bits, and neither tiny nor shrunk to a speck.
bool suits_bytes(const Resample& job);
/// In fixed point, many times faster. Within a level of resample_floats, except that an overshoot
/// is clipped after each axis, as Pillow does.
void resample_bytes(const Resample& job);

}  // namespace feedline::image
