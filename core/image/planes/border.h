#pragma once

#include <array>
#include <cstdint>

#include "image/planes/planes.h"

namespace feedline::image {

/// A level for each channel.
using Fill = std::array<std::uint8_t, 3>;

/// What lies beyond the pixels `abc`.
enum class Border : std::uint8_t {
  kConstant,
  kEdge,       ///< aa abc cc
  kReflect,    ///< cb abc ba
  kSymmetric,  ///< ba abc cb
};

/// Writes the part of the endlessly bordered `source` that has the target's size and its top left
/// corner at `left`, `top`.
void copy_with_border(const View& source, int left, int top, Border border, const Fill& fill,
                      const View& target);

}  // namespace feedline::image
