#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "feedline/export.h"

// Plain values: copy them freely and share them between threads. Enumerators have DALI's numbers.
namespace feedline {

enum class DType : std::uint8_t {
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kFloat32,
  kFloat64,
  kBool,
};

/// Bytes per element.
FEEDLINE_EXPORT std::size_t size_of(DType dtype);
/// NumPy's name for the type, such as "float32".
FEEDLINE_EXPORT std::string_view name_of(DType dtype);

enum class ColorSpace : std::uint8_t { kRgb, kBgr, kGray, kYCbCr, kAnyData };

enum class Interpolation : std::uint8_t {
  kNearest,
  kLinear,
  kCubic,
  kLanczos3,
  kTriangular,
  kGaussian,
};

/// The extents of a row-major array. The default is a scalar's.
class FEEDLINE_EXPORT Shape {
 public:
  static constexpr std::size_t kMaxRank = 12;

  Shape() = default;
  /// Throws Error for a negative extent or more than kMaxRank of them.
  explicit Shape(std::span<const std::int64_t> extents);
  Shape(std::initializer_list<std::int64_t> extents)
      : Shape(std::span(extents.begin(), extents.size())) {}

  std::size_t rank() const { return rank_; }
  std::int64_t operator[](std::size_t axis) const { return extents_[axis]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }
  std::size_t elements() const;

  /// The shape of `count` arrays of this shape, stacked.
  Shape stacked(std::int64_t count) const;
  /// The shape of one index along the first axis. Requires rank() > 0.
  Shape row() const { return Shape(std::span(begin() + 1, end())); }

  bool operator==(const Shape&) const = default;

 private:
  std::array<std::int64_t, kMaxRank> extents_{};
  std::size_t rank_ = 0;
};

/// Such as "[224, 224, 3]".
FEEDLINE_EXPORT std::string to_string(const Shape& shape);

}  // namespace feedline
