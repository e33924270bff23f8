#pragma once

#include <functional>
#include <string>

// The CUDA driver is looked up at run time, so one build loads with or without it.
namespace feedline {

/// Whether anything in this process has initialised CUDA. Asking does not initialise it.
bool cuda_initialized();

/// Decides where a graph that asks for a GPU runs, by FEEDLINE_DEVICE and what the machine has.
/// Returns if it may run on the CPU, and throws Error otherwise. May initialise CUDA.
void settle_device(const std::function<void(const std::string&)>& warn);

}  // namespace feedline
