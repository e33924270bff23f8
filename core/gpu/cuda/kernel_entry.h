#pragma once

namespace feedline::gpu::cuda {

/// Returns the kernel for cudaLaunchKernel. It takes `const Drawing* drawings, uint32_t count`.
const void* kernel_entry();

}  // namespace feedline::gpu::cuda
