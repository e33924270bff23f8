#include <string>
#include <utility>

#include "base/fail.h"
#include "engine/graph/operator.h"
#include "storage/storage.h"

namespace feedline {
namespace {

class ReadFile final : public Operator {
 public:
  explicit ReadFile(const Arguments& /*arguments*/) {}

  void run(Sample& sample) const override {
    const Tensor& name = sample.input(0);
    if (size_of(name.dtype()) != 1 || name.shape().rank() != 1) {
      fail("its input must be a path's bytes, as uint8 or int8 of one axis");
    }
    std::string path(reinterpret_cast<const char*>(name.data()), name.bytes());
    path.erase(path.find_last_not_of('\0') + 1);  // NumPy pads the shorter ones of a batch.
    if (path.find('\0') != std::string::npos) fail_sample("its path has a zero byte");
    Blob file = read_part({std::move(path)}, buffers_, {INT32_MAX});
    buffers_.trim();
    sample.forward(0,
                   {std::move(file.data), DType::kUInt8, {static_cast<std::int64_t>(file.size)}});
  }

 private:
  mutable BufferPool buffers_;
};

const Registration kReadFile({
    .name = "io.file.read",
    .doc = "Gives the bytes of a file of up to 2 GiB, whose path is the input's bytes (uint8). It "
           "cannot read ahead as a reader does.",
    .hints = {"dont_use_mmap", "use_o_direct"},
    .create = make<ReadFile>,
});

}  // namespace
}  // namespace feedline
