#pragma once

#include "feedline/tensor.h"

namespace feedline {

/// The array in a .npy file's bytes, in row-major order. It shares their memory if it can. Throws
/// BadSample unless that is a whole array of little-endian numbers.
Tensor parse_npy(const Tensor& file);

}  // namespace feedline
