#include "gpu/cuda/nvjpeg_library.h"

namespace feedline::gpu::cuda {

const Nvjpeg* load_nvjpeg() {
  // The build puts the folders where nvJPEG is usually installed in this library's run path.
  static const Nvjpeg api{
      dlopen(fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR).c_str(), RTLD_NOW)};
  return api.library != nullptr ? &api : nullptr;
}

}  // namespace feedline::gpu::cuda
