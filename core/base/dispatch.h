#pragma once

#include <cstdint>

#include "feedline/types.h"

namespace feedline {

constexpr bool is_integer(DType dtype) { return dtype <= DType::kInt64; }
constexpr bool is_signed_integer(DType dtype) { return is_integer(dtype) && dtype >= DType::kInt8; }
constexpr bool is_real(DType dtype) { return !is_integer(dtype) && dtype != DType::kBool; }

/// IEEE binary16, as storage. Arithmetic goes through float.
class Half {
 public:
  Half() = default;
  /// Rounds to nearest, ties to even.
  explicit Half(float value);
  explicit operator float() const;

 private:
  std::uint16_t bits_ = 0;
};

/// Calls `function` with a zero of the C++ type that `dtype` stands for.
template <typename Function>
decltype(auto) dispatch(DType dtype, Function&& function) {
  // clang-format off
  switch (dtype) {  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type
    case DType::kUInt8: return function(std::uint8_t{});
    case DType::kUInt16: return function(std::uint16_t{});
    case DType::kUInt32: return function(std::uint32_t{});
    case DType::kUInt64: return function(std::uint64_t{});
    case DType::kInt8: return function(std::int8_t{});
    case DType::kInt16: return function(std::int16_t{});
    case DType::kInt32: return function(std::int32_t{});
    case DType::kInt64: return function(std::int64_t{});
    case DType::kFloat16: return function(Half{});
    case DType::kFloat32: return function(float{});
    case DType::kFloat64: return function(double{});
    case DType::kBool: break;
  }  // NOLINTEND(bugprone-branch-clone)
  // clang-format on
  return function(bool{});
}

}  // namespace feedline
