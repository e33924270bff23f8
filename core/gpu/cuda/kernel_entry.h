#pragma once

namespace feedline::gpu::cuda {

/// The kernel, as the runtime knows it. It takes `const Drawing* drawings, std::uint32_t count`.
const void* kernel_entry();

}  // namespace feedline::gpu::cuda
