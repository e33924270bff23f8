#include "gpu/cuda/context.h"

#include <map>
#include <mutex>
#include <string>

#include "gpu/cuda/symbol.h"
#include "gpu/failure.h"

namespace feedline::gpu::cuda {
namespace {

std::string advice(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
      return fmt::format(
          "install an NVIDIA driver for CUDA {}.{}, install feedline again with a CUDA Toolkit "
          "that your driver supports, or set FEEDLINE_DEVICE=cpu",
          CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    case cudaErrorNoDevice:
      return "check CUDA_VISIBLE_DEVICES, or set FEEDLINE_DEVICE=cpu";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return "install feedline again with CUDAARCHS set to this card's compute capability, such as "
             "75 for a T4";
    case cudaErrorMemoryAllocation:
      return "leave feedline more of the GPU's memory";
    case cudaErrorInitializationError:
      return "if this process was forked from one that uses CUDA, spawn it instead";
    case cudaErrorInvalidValue:
    case cudaErrorInvalidResourceHandle:
      return "check that the streams and pointers given to feedline are alive and of this GPU";
    default:
      return "any GPU work of this process may be the cause, and compute-sanitizer can tell which";
  }
}

/// The driver API, for what the runtime cannot do without changing the thread's device.
struct Driver {
  void* library;
  FEEDLINE_SYMBOL(describe, cuGetErrorString);
  FEEDLINE_SYMBOL(get_device, cuDeviceGet);
  FEEDLINE_SYMBOL(retain_context, cuDevicePrimaryCtxRetain);
  FEEDLINE_SYMBOL(push_context, cuCtxPushCurrent);
  FEEDLINE_SYMBOL(pop_context, cuCtxPopCurrent);
  FEEDLINE_SYMBOL(exchange_capture_mode, cuThreadExchangeStreamCaptureMode);
  FEEDLINE_SYMBOL(get_pointer_attribute, cuPointerGetAttribute);

  std::mutex mutex;
  std::map<int, CUcontext> contexts;
};

/// Initialises CUDA, but no context.
int count_devices() {
  int count = 0;
  FEEDLINE_CUDA(cudaGetDeviceCount, &count);
  return count;
}

/// Requires a successful count_devices(). Never destroyed, because tensors may be freed at exit.
Driver& driver() {
  static auto* const loaded = [] {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library == nullptr) fail("cannot load NVIDIA's driver ({}); install it again", dlerror());
    return new Driver{library};
  }();
  return *loaded;
}

void check_driver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* text = nullptr;
  driver().describe(status, &text);
  // The runtime and the driver use the same numbers for the errors that they share.
  fail_device("{} failed: {}; {}", call, text == nullptr ? "unknown error" : text,
              advice(static_cast<cudaError_t>(status)));
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it.
  fail_device("{} failed: {}; {}", call, cudaGetErrorString(status), advice(status));
}

Context Context::of_device(std::optional<int> id) {
  const int count = count_devices();
  int ordinal = id.value_or(0);
  if (!id) FEEDLINE_CUDA(cudaGetDevice, &ordinal);
  if (ordinal < 0 || ordinal >= count) {
    fail<ErrorKind::kValue>(
        "there is no GPU {}: this process sees {}; lower `device_id` or check CUDA_VISIBLE_DEVICES",
        ordinal, count);
  }
  const std::lock_guard lock(driver().mutex);
  if (!driver().contexts.contains(ordinal)) {
    CUdevice device = 0;
    CUcontext handle = nullptr;
    check_driver(driver().get_device(&device, ordinal), "cuDeviceGet");
    check_driver(driver().retain_context(&handle, device), "cuDevicePrimaryCtxRetain");
    driver().contexts[ordinal] = handle;
  }
  return {ordinal, driver().contexts[ordinal]};
}

Context Context::of_memory(const void* data) {
  count_devices();
  int ordinal = 0;
  check_driver(driver().get_pointer_attribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                              reinterpret_cast<CUdeviceptr>(data)),
               "cuPointerGetAttribute");
  return of_device(ordinal);
}

Context::Scope::Scope(const Context& context) {
  check_driver(driver().push_context(context.handle_), "cuCtxPushCurrent");
  // Not checked: it fails only once the driver has shut down, which the next CUDA call reports.
  driver().exchange_capture_mode(&capture_mode_);
}

Context::Scope::~Scope() {
  driver().exchange_capture_mode(&capture_mode_);
  CUcontext popped = nullptr;
  driver().pop_context(&popped);
}

}  // namespace feedline::gpu::cuda
