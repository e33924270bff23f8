#include "tensors/copying.h"

#include <algorithm>
#include <utility>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "feedline/gpu.h"
#include "gpu/driver.h"
#include "gpu/pool.h"

namespace feedline {
namespace {

const gpu::Pool::Lease* lease_of(const Tensor& tensor) {
  return gpu::Pool::Lease::of(tensor.storage());
}

/// Copies GPU tensors to consecutive addresses. Parts that are adjacent in memory share one copy.
void gather(std::span<const Tensor> parts, std::byte* target, gpu::Pool& pool) {
  gpu::Device& device = pool.device();
  for (auto part = parts.begin(); part != parts.end();) {
    const Tensor& first = *part;
    lease_of(first)->wait_for_refill();
    std::size_t bytes = 0;
    do {
      bytes += part++->bytes();
    } while (part != parts.end() && lease_of(*part) == lease_of(first) &&
             part->data() == first.data() + bytes);
    device.copy(target, first.data(), bytes, device.stream());
    target += bytes;
  }
  pool.synchronize();
}

}  // namespace

Tensor allocate_beside(const Tensor& model, const Shape& shape, std::string layout) {
  const auto* lease = lease_of(model);
  const std::size_t bytes = shape.elements() * size_of(model.dtype());
  return {
      lease == nullptr ? allocate_again(bytes) : lease->pool().acquire(gpu::Memory::kDevice, bytes),
      model.dtype(), shape, std::move(layout)};
}

void concatenate(std::span<const Tensor> parts, const Tensor& whole) {
  std::byte* target = whole.data();
  if (const auto* lease = lease_of(whole)) return gather(parts, target, lease->pool());
  for (const Tensor& part : parts) target = std::copy_n(part.data(), part.bytes(), target);
}

void refill(const Tensor& buffer, const Tensor& fresh) {
  const auto* lease = lease_of(buffer);
  if (lease == nullptr) return concatenate({&fresh, 1}, buffer);
  // It comes from another double buffer, whose own refill may be queued on any stream.
  lease_of(fresh)->wait_for_refill();
  use_on_stream(fresh, lease->refill(buffer.data(), fresh.data(), fresh.bytes()));
}

bool is_refilled(const Tensor& tensor) {
  const auto* lease = lease_of(tensor);
  return lease != nullptr && lease->is_refilled();
}

Tensor clone(const Tensor& tensor) {
  Tensor copy = allocate_beside(tensor, tensor.shape(), tensor.layout());
  concatenate({&tensor, 1}, copy);
  return copy;
}

std::optional<int> device_of(const Tensor& tensor) {
  const auto* lease = lease_of(tensor);
  return lease != nullptr ? std::optional(lease->device_id()) : std::nullopt;
}

void use_on_stream(const Tensor& tensor, Stream stream) {
  if (const auto* lease = lease_of(tensor)) lease->add_user(stream);
}

Tensor to_host(const Tensor& tensor) { return to_host(Batch({tensor}))[0]; }

Batch to_host(const Batch& batch) {
  const auto* lease = lease_of(batch[0]);
  if (lease == nullptr) return batch;
  std::size_t bytes = 0;
  for (const Tensor& sample : batch) bytes += sample.bytes();
  const Tensor block = Tensor::allocate(DType::kUInt8, {static_cast<std::int64_t>(bytes)});
  gather({batch.begin(), batch.end()}, block.data(), lease->pool());

  std::vector<Tensor> samples;
  std::byte* next = block.data();
  for (const Tensor& sample : batch) {
    samples.emplace_back(std::shared_ptr<std::byte>(block.storage(), next), sample.dtype(),
                         sample.shape(), sample.layout());
    next += sample.bytes();
  }
  return Batch(std::move(samples));
}

void copy_to_external(const Tensor& tensor, void* target, Stream stream, bool wait) {
  if (tensor.bytes() == 0) return;
  if (target == nullptr) fail<ErrorKind::kValue>("cannot copy to a null pointer");
  const auto* lease = lease_of(tensor);
  if (lease == nullptr) {
    std::copy_n(tensor.data(), tensor.bytes(), static_cast<std::byte*>(target));
    return;
  }
  wait ? lease->wait_for_refill() : lease->add_user(stream);
  lease->pool().device().copy(target, tensor.data(), tensor.bytes(), stream);
  if (wait) gpu::Fence(lease->pool(), stream).wait();
}

Tensor download(const TensorView& on_gpu, Stream stream) {
  Tensor copy = Tensor::allocate(on_gpu.dtype, on_gpu.shape);
  if (copy.bytes() > 0) gpu::backend().download(copy.data(), on_gpu.data, copy.bytes(), stream);
  return copy;
}

}  // namespace feedline
