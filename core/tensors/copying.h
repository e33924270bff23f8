#pragma once

#include <span>

#include "feedline/tensor.h"

// Synchronous copies that keep data on its device, be that the host or a GPU.
namespace feedline {

/// Allocates an uninitialised tensor with the type and the device of `model`.
Tensor allocate_beside(const Tensor& model, const Shape& shape, std::string layout);

/// Fills `whole` with the parts in order. On a GPU, first waits for the streams that use `whole`.
void concatenate(std::span<const Tensor> parts, const Tensor& whole);

}  // namespace feedline
