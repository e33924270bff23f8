#include "history/workload.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace feedline::conformance {
namespace {

/// After the first, the elements repeat.
constexpr std::int64_t kPeriod = 251;

template <typename T>
std::vector<std::byte> elements(Id id, std::int64_t count) {
  std::vector<std::byte> bytes(count * sizeof(T));
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<T>(i == 0 ? id : (31 * id + 7 * i) % kPeriod);
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return bytes;
}

/// In the order of Element.
constexpr std::array kElements{elements<std::uint8_t>, elements<std::int16_t>,
                               elements<std::int32_t>, elements<std::int64_t>,
                               elements<float>,        elements<double>};

std::int64_t count_elements(const Extents& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

}  // namespace

bool is_indexed(const Workload& workload) {
  using enum SourceKind;
  return workload.source == kSample || workload.source == kBatch || workload.source == kBatchIndex;
}

bool restarts(const Workload& workload) {
  return workload.source == SourceKind::kIterable ||
         workload.source == SourceKind::kGeneratorFunction ||
         workload.source == SourceKind::kRewinding;
}

bool gives_batches(const Workload& workload) {
  return is_indexed(workload) ? workload.source != SourceKind::kSample : workload.batched;
}

bool draws_pairs(const Workload& workload) {
  return workload.pairing == Pairing::kInputs || workload.pairing == Pairing::kSeeds;
}

std::int64_t batch_length(const Workload& workload, std::int64_t step) {
  return workload.batch_size - (workload.uneven ? step % workload.batch_size : 0);
}

Payload::Payload(const Field& field, Id id)
    : shape(payload_shape(field, id)),
      bytes(kElements[static_cast<std::size_t>(field.dtype)](id, count_elements(shape))) {}

Extents payload_shape(const Field& field, Id id) {
  Extents shape = field.shape;
  if (field.ragged) shape.at(0) += id % 3;
  return shape;
}

std::uint32_t payload_checksum(const Field& field, Id id) {
  const std::int64_t rest = count_elements(payload_shape(field, id)) - 1;
  const std::int64_t made = 1 + std::min(rest, kPeriod);
  const auto start = kElements[static_cast<std::size_t>(field.dtype)](id, made);
  const std::int64_t size = std::ssize(start) / made;
  const std::byte* const period = start.data() + size;

  uLong sum = checksum(start.data(), size);
  uLong run = checksum(period, (made - 1) * size);
  // Whole periods, in runs that double.
  for (std::int64_t left = rest / kPeriod, bytes = kPeriod * size; left > 0;
       left /= 2, bytes *= 2) {
    if (left % 2 == 1) sum = crc32_combine(sum, run, bytes);
    run = crc32_combine(run, run, bytes);
  }
  return crc32_z(sum, reinterpret_cast<const Bytef*>(period), rest % kPeriod * size);
}

std::uint32_t checksum(const std::byte* data, std::size_t size) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data), size);
}

}  // namespace feedline::conformance
