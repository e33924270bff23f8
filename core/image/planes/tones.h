#pragma once

#include "image/planes/planes.h"

// Changes of colour, made in place.
namespace feedline::image {

constexpr int kLevelsTogether = 12;

/// A factor of 1 changes nothing. One of 0 leaves black, a flat grey, no colour, or a slight blur.
/// It must be at most 2^23 in size.
void scale_brightness(const View& planes, double factor);
void scale_contrast(const View& planes, double factor);
void scale_saturation(const View& planes, double factor);
void scale_sharpness(const View& planes, double factor);
/// `turns` is the share of a full circle, from -1 to 1.
void turn_hue(const View& planes, double turns);

/// Keeps each level's highest bits.
void posterize(const View& planes, double bits);
/// Inverts the levels from the threshold up.
void solarize(const View& planes, double threshold);
/// Adds to the levels below 128.
void lift_shadows(const View& planes, double amount);
/// Stretches each channel from its darkest and brightest levels to 0 and 255.
void stretch_contrast(const View& planes);
/// Flattens each channel's histogram.
void equalize(const View& planes);
/// Likewise, by OpenCV's formula, which takes the darkest level to 0 and the brightest to 255.
/// It also takes dense, interleaved pixels whose number of channels divides kLevelsTogether.
void spread_levels(const View& planes);

/// Sets each plane of `grey`, which must be other memory, to the brightness of `planes`.
void to_grey(const View& planes, const View& grey);

}  // namespace feedline::image
