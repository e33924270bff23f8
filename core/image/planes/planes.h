#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "image/memory/view.h"

// The kernels of this folder work on dense 8-bit planes, as Scratch::planes() gives them, of one
// channel or three. They follow Pillow's arithmetic, which models were trained on.
namespace feedline::image {

using Levels = std::span<std::uint8_t>;

inline Levels plane_of(const View& planes, int channel) {
  return {planes.at<std::uint8_t>(0, 0, channel), static_cast<std::size_t>(planes.extent.area())};
}

}  // namespace feedline::image
