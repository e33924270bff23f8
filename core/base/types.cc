#include "feedline/types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/dispatch.h"
#include "base/fail.h"

namespace feedline {

std::size_t size_of(DType dtype) {
  return dispatch(dtype, [](auto zero) { return sizeof(zero); });
}

std::string_view name_of(DType dtype) {
  static constexpr std::array<std::string_view, 12> kNames = {
      "uint8", "uint16", "uint32",  "uint64",  "int8",    "int16",
      "int32", "int64",  "float16", "float32", "float64", "bool"};
  return kNames.at(static_cast<std::size_t>(dtype));
}

Shape::Shape(std::span<const std::int64_t> extents) : rank_(extents.size()) {
  if (rank_ > kMaxRank) fail("an array has {} axes, but the limit is {}", rank_, kMaxRank);
  // Leaves room to multiply by an element size without overflow.
  constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;
  std::int64_t count = 1;
  for (std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count) || count > kMaxElements) {
      fail("[{}] is not a possible shape", fmt::join(extents, ", "));
    }
  }
  std::copy(extents.begin(), extents.end(), extents_.begin());
}

std::size_t Shape::elements() const {
  return std::accumulate(begin(), end(), std::size_t{1}, std::multiplies<>());
}

Shape Shape::stacked(std::int64_t count) const {
  std::array<std::int64_t, kMaxRank + 1> extents{count};
  std::copy(begin(), end(), extents.begin() + 1);
  return Shape(std::span(extents.data(), rank_ + 1));
}

std::string to_string(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape.begin(), shape.end(), ", "));
}

Half::Half(float value) {
  const float magnitude = std::fabs(value);
  const auto bits = std::bit_cast<std::uint32_t>(magnitude);
  std::uint32_t half = 0;
  if (std::isnan(value)) {
    half = 0x7e00;
  } else if (magnitude >= 65520.0F) {
    half = 0x7c00;
  } else if (magnitude < 0x1p-14F) {
    half = static_cast<std::uint32_t>(std::lrint(magnitude * 0x1p24F));
  } else {
    const std::uint32_t rebiased = bits - ((127 - 15) << 23);
    half = (rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13;
  }
  bits_ = static_cast<std::uint16_t>(half | (std::signbit(value) ? 0x8000 : 0));
}

Half::operator float() const {
  const std::uint32_t rest = bits_ & 0x7fffU;
  // Scaling rebiases the exponent and handles subnormals at once.
  const float magnitude = rest >= 0x7c00 ? std::bit_cast<float>(0x7f800000U | rest << 13)
                                         : std::bit_cast<float>(rest << 13) * 0x1p112F;
  return (bits_ & 0x8000U) != 0 ? -magnitude : magnitude;
}

}  // namespace feedline
