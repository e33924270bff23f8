#pragma once

#include <cstddef>

#include "operators/shared/elements.h"

namespace feedline {

/// The bytes from one index of each axis to the next.
Extents strides_of(const Tensor& tensor);

/// Fills `target` from memory of its type that has these strides, which may be 0 or negative.
void copy_strided(const std::byte* source, const Extents& strides, const Tensor& target);
/// Likewise, into the part of `target` that has this shape and starts at `first`.
void copy_strided(const std::byte* source, const Extents& strides, const Tensor& target,
                  std::byte* first, const Shape& shape);

}  // namespace feedline
