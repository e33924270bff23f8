#pragma once

#include <span>

#include "feedline/tensor.h"

// Copies that stay where the data is: in host memory, or on its GPU. They have finished on return.
namespace feedline {

/// Uninitialised, of the model's type.
Tensor allocate_beside(const Tensor& model, const Shape& shape, std::string layout);

/// Fills `whole` with the parts, one after another, once the streams that use it have passed.
void concatenate(std::span<const Tensor> parts, const Tensor& whole);

}  // namespace feedline
