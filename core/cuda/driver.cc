#include "cuda/driver.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "base/fail.h"

namespace feedline {
namespace {

constexpr const char* kDriver = "libcuda.so.1";
constexpr int kSuccess = 0;

template <typename Function>
Function* entry_point(void* driver, const char* name) {
  return driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
}

int count_gpus() {
  void* driver = dlopen(kDriver, RTLD_LAZY);  // Never closed: an initialised driver has threads.
  auto* init = entry_point<int(unsigned)>(driver, "cuInit");
  auto* get_count = entry_point<int(int*)>(driver, "cuDeviceGetCount");
  int count = 0;
  const bool works = init != nullptr && get_count != nullptr && init(0) == kSuccess &&
                     get_count(&count) == kSuccess;
  return works ? count : 0;
}

}  // namespace

bool cuda_initialized() {
  void* driver = dlopen(kDriver, RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  // Fails with CUDA_ERROR_NOT_INITIALIZED until someone has called cuInit.
  auto* get_context = entry_point<int(void**)>(driver, "cuCtxGetCurrent");
  void* context = nullptr;
  const bool initialized = get_context != nullptr && get_context(&context) == kSuccess;
  dlclose(driver);
  return initialized;
}

void settle_device(const std::function<void(const std::string&)>& warn) {
  const char* setting = std::getenv("FEEDLINE_DEVICE");
  const std::string_view wanted = setting == nullptr ? "" : setting;
  if (wanted == "cpu") return;
  if (!wanted.empty() && wanted != "cuda") {
    fail<ErrorKind::kValue>(R"(FEEDLINE_DEVICE must be "cpu" or "cuda", not "{}")", wanted);
  }
  if (count_gpus() > 0) {
    fail(
        "the pipeline asks for a GPU and this machine has one, but this build of feedline has no "
        "CUDA back end. Set FEEDLINE_DEVICE=cpu to run it on the CPU, and move the batches to the "
        "GPU yourself");
  }
  if (wanted == "cuda") fail("FEEDLINE_DEVICE=cuda, but this machine has no usable GPU");
  warn(
      "this machine has no GPU, so \"gpu\" and \"mixed\" operators run on the CPU. Set "
      "FEEDLINE_DEVICE=cpu to ask for that, or FEEDLINE_DEVICE=cuda to make it an error");
}

}  // namespace feedline
