#include "image/color.h"

#include <cmath>
#include <numbers>

#include "base/arithmetic.h"
#include "base/dispatch.h"
#include "base/saturate.h"
#include "image/simd.h"

namespace feedline::image {
namespace {

/// NTSC's matrix, to the three places that DALI uses.
constexpr ColorMatrix kToYiq{
    {{0.299F, 0.587F, 0.114F}, {0.596F, -0.274F, -0.321F}, {0.211F, -0.523F, 0.311F}}};

constexpr ColorMatrix product(const ColorMatrix& a, const ColorMatrix& b) {
  ColorMatrix result{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 3; ++k) result[i][j] += a[i][k] * b[k][j];
    }
  }
  return result;
}

constexpr ColorMatrix inverse(const ColorMatrix& m) {
  const auto cofactor = [&](int i, int j) {
    const auto at = [&](int down, int right) -> double {
      return m[(i + down) % 3][(j + right) % 3];
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  double determinant = 0;
  for (int j = 0; j < 3; ++j) determinant += m[0][j] * cofactor(0, j);
  ColorMatrix result{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) result[i][j] = static_cast<float>(cofactor(j, i) / determinant);
  }
  return result;
}

}  // namespace

double white_of(DType dtype) {
  if (!is_integer(dtype)) return 1;
  return std::exp2(8 * size_of(dtype) - (is_signed_integer(dtype) ? 1 : 0)) - 1;
}

ColorMatrix chroma_matrix(double degrees, double saturation) {
  constexpr ColorMatrix kFromYiq = inverse(kToYiq);
  const double angle = degrees * std::numbers::pi / 180;
  const auto cos = static_cast<float>(saturation * std::cos(angle));
  const auto sin = static_cast<float>(saturation * std::sin(angle));
  return product(kFromYiq, product({{{1, 0, 0}, {0, cos, sin}, {0, -sin, cos}}}, kToYiq));
}

ColorRow::ColorRow(int width, int channels)
    : width_(width), stride_(round_up(width_, simd::kFloats)), values_(stride_ * channels) {}

void ColorRow::apply(std::span<const ColorStep> steps) {
  for (const auto& [mix, scale, offset, dtype] : steps) {
    if (mix) simd::mix_thirds(values_, *mix);
    simd::rescale(values_, scale, offset, dtype == DType::kUInt8);
    if (dtype == DType::kUInt8 || dtype == DType::kFloat32) continue;
    dispatch(dtype, [&]<typename T>(T) {
      for (float& value : values_) value = saturate<float>(saturate<T>(value));
    });
  }
}

}  // namespace feedline::image
