#include "history/workload.h"

#include <zlib.h>

#include <cstring>
#include <functional>
#include <numeric>

namespace feedline::conformance {
namespace {

template <typename T>
std::vector<std::byte> elements(Id id, std::int64_t count) {
  std::vector<std::byte> bytes(count * sizeof(T));
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<T>(i == 0 ? id : (31 * id + 7 * i) % 251);
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return bytes;
}

/// In the order of Element.
constexpr std::array kElements{elements<std::uint8_t>, elements<std::int16_t>,
                               elements<std::int32_t>, elements<std::int64_t>,
                               elements<float>,        elements<double>};

}  // namespace

bool is_indexed(const Workload& workload) {
  using enum SourceKind;
  return workload.source == kSample || workload.source == kBatch || workload.source == kBatchIndex;
}

bool gives_batches(const Workload& workload) {
  return is_indexed(workload) ? workload.source != SourceKind::kSample : workload.batched;
}

std::int64_t batch_length(const Workload& workload, std::int64_t step) {
  return workload.batch_size - (workload.uneven ? step % workload.batch_size : 0);
}

Payload::Payload(const Field& field, Id id) : shape(field.shape) {
  if (field.ragged) shape.at(0) += id % 3;
  const auto count = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
  bytes = kElements[static_cast<std::size_t>(field.dtype)](id, count);
}

std::uint32_t checksum(const std::byte* data, std::size_t size) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data), size);
}

}  // namespace feedline::conformance
