#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <exception>
#include <optional>

/// Calls a function of the CUDA runtime. Throws Error, with its name and the fix, if it fails.
#define FEEDLINE_CUDA(function, ...) ::feedline::gpu::cuda::check(function(__VA_ARGS__), #function)

namespace feedline::gpu::cuda {

void check(cudaError_t status, const char* call);

/// A GPU's primary context, which PyTorch and JAX use too. It lasts as long as the process.
class Context {
 public:
  /// Without an id, returns the context of the calling thread's current device.
  static Context of_device(std::optional<int> id);
  static Context of_memory(const void* data);

  int id() const { return id_; }

  /// Makes a context current for a scope. cudaSetDevice would not do, as it cannot be undone: on a
  /// thread that had no device, "restoring" device 0 gives every rank a context on GPU 0.
  class Scope {
   public:
    explicit Scope(const Context& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    /// In any other mode, our allocations and waits would break another thread's graph capture.
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  /// Runs a destructor's `calls` and ignores errors, because at exit CUDA may have shut down.
  template <typename Calls>
  void release(const Calls& calls) const noexcept {
    try {
      const Scope scope(*this);
      calls();
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  Context(int id, CUcontext handle) : id_(id), handle_(handle) {}

  int id_;
  CUcontext handle_;
};

}  // namespace feedline::gpu::cuda
