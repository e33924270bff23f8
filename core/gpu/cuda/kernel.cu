#include "gpu/cuda/kernel_entry.h"
#include "gpu/kernel.h"

namespace feedline::gpu::cuda {
namespace {

__global__ void __launch_bounds__(kTileWidth* kTileHeight)
    draw_batch(const Drawing* __restrict__ drawings, std::uint32_t count) {
  kernel::draw(drawings, count, blockIdx.x, threadIdx.x, threadIdx.y);
}

}  // namespace

const void* kernel_entry() { return reinterpret_cast<const void*>(&draw_batch); }

}  // namespace feedline::gpu::cuda
