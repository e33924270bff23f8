#include "image/jpeg/kernels.h"

#include <bit>

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX2 - 1))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/jpeg/kernels.cc"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::image::jpeg::HWY_NAMESPACE {

bool is_supported() { return HWY_TARGET == HWY_AVX2; }

#if HWY_TARGET != HWY_AVX2

bool inverse_transform(const BlockRun&) { HWY_ABORT("unsupported"); }
void convert_to_rgb(const YCbCrRow&, std::uint8_t*) { HWY_ABORT("unsupported"); }

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr hn::ScalableTag<std::int16_t> kWords;
constexpr hn::ScalableTag<std::uint16_t> kUnsignedWords;
constexpr hn::ScalableTag<std::int32_t> kSums;
constexpr hn::ScalableTag<std::int64_t> kQuads;
using Words = hn::Vec<decltype(kWords)>;
using Sums = hn::Vec<decltype(kSums)>;

/// `a * first + b * second`, for each pair of words (a, b).
HWY_INLINE Sums dot(Words pairs, std::int16_t first, std::int16_t second) {
  const auto weights = hn::Set(kSums, std::bit_cast<std::int32_t>(std::array{first, second}));
  auto rest = hn::Zero(kSums);
  const auto sums =
      hn::ReorderWidenMulAccumulate(kSums, pairs, hn::BitCast(kWords, weights), rest, rest);
  return hn::RearrangeToOddPlusEven(sums, rest);
}

/// The 8-point inverse DCT of Loeffler, Ligtenberg and Moschytz in 13-bit fixed point, multiplied
/// out. `in` holds the frequencies in pairs: 0 and 4, 2 and 6, 1 and 3, 5 and 7.
template <int kShift>
HWY_INLINE void transform(const Words* in, int rounding, Sums* out) {
  const auto sum = dot(in[0], 8192, 8192) + hn::Set(kSums, rounding);
  const auto difference = dot(in[0], 8192, -8192) + hn::Set(kSums, rounding);
  const auto outer = dot(in[1], 10703, 4433), inner = dot(in[1], 4433, -10704);
  const auto butterfly = [&](int i, Sums even, Sums odd) HWY_ATTR {
    out[i] = hn::ShiftRight<kShift>(even + odd);
    out[7 - i] = hn::ShiftRight<kShift>(even - odd);
  };
  butterfly(0, sum + outer, dot(in[2], 11363, 9633) + dot(in[3], 6437, 2260));
  butterfly(3, sum - outer, dot(in[2], 2260, -6436) + dot(in[3], 9633, -11363));
  butterfly(1, difference + inner, dot(in[2], 9633, -2259) + dot(in[3], -11362, -6436));
  butterfly(2, difference - inner, dot(in[2], 6437, -11362) + dot(in[3], 2261, 9633));
}

/// Interleaves a with b and c with d by `narrow` lanes, and the results by `wide` ones.
template <typename Narrow, typename Wide>
HWY_INLINE void transpose(Narrow narrow, Wide wide, const Words* in, Words* out) {
  const auto a = hn::BitCast(narrow, in[0]), b = hn::BitCast(narrow, in[1]);
  const auto c = hn::BitCast(narrow, in[2]), d = hn::BitCast(narrow, in[3]);
  const auto ab_low = hn::BitCast(wide, hn::InterleaveLower(narrow, a, b));
  const auto ab_high = hn::BitCast(wide, hn::InterleaveUpper(narrow, a, b));
  const auto cd_low = hn::BitCast(wide, hn::InterleaveLower(narrow, c, d));
  const auto cd_high = hn::BitCast(wide, hn::InterleaveUpper(narrow, c, d));
  out[0] = hn::BitCast(kWords, hn::InterleaveLower(wide, ab_low, cd_low));
  out[1] = hn::BitCast(kWords, hn::InterleaveUpper(wide, ab_low, cd_low));
  out[2] = hn::BitCast(kWords, hn::InterleaveLower(wide, ab_high, cd_high));
  out[3] = hn::BitCast(kWords, hn::InterleaveUpper(wide, ab_high, cd_high));
}

HWY_INLINE Words high_bytes(Words words) {
  return hn::BitCast(kWords, hn::ShiftRight<8>(hn::BitCast(kUnsignedWords, words)));
}

HWY_INLINE void store_two_rows(hn::Vec128<std::uint8_t> rows, std::uint8_t* to,
                               std::ptrdiff_t stride) {
  const hn::Full64<std::uint8_t> row;
  hn::StoreU(hn::LowerHalf(row, rows), row, to);
  hn::StoreU(hn::UpperHalf(row, rows), row, to + stride);
}

/// For each line of the transform's input and each of the zigzag order, the bytes to take.
struct Unzigzag {
  alignas(32) std::array<std::array<std::array<std::uint8_t, 32>, kSide>, kSide> picks{};
  std::array<std::array<bool, kSide>, kSide> takes_any{};
};

constexpr Unzigzag kUnzigzag = [] {
  Unzigzag all;
  for (auto& line : all.picks) {
    for (auto& picks : line) picks.fill(0x80);
  }
  for (int diagonal = 0, from = 0; diagonal < 2 * kSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 0 ? diagonal - i : i, column = diagonal - row;
      if (row >= kSide || column >= kSide) continue;
      const int to = Quantizers::place(row, column);
      all.takes_any[to / kSide][from / kSide] = true;
      for (const int byte : {0, 1, 16, 17}) {
        all.picks[to / kSide][from / kSide][to % kSide * 2 + byte] = from % kSide * 2 + byte % 2;
      }
      ++from;
    }
  }
  return all;
}();

/// Each half of a vector works on one of two blocks, four lines at a time. They may be the same.
/// If it were inlined, its many constants would be copied to the stack for each short run.
HWY_NOINLINE bool transform_pair(std::int16_t* one, std::int16_t* other,
                                 const Quantizers& quantizers, std::uint8_t* first,
                                 std::ptrdiff_t gap, std::ptrdiff_t row_stride) {
  const hn::Full128<std::int16_t> line;
  Words lines[kSide], pairs[kSide];
  Sums low[kSide], high[kSide];
  for (int i = 0, at = 0; i < kSide; ++i, at += kSide) {
    lines[i] = hn::Combine(kWords, hn::Load(line, other + at), hn::Load(line, one + at));
  }
  // Written out, or GCC would make it a slow string instruction.
  for (std::int16_t* block : {one, other}) {
    for (const int quarter : {0, 1, 2, 3})
      hn::Store(hn::Zero(kWords), kWords, block + quarter * 2 * kSide);
  }
#pragma GCC unroll 8
  for (int to = 0; to < kSide; ++to) {
    auto values = hn::Zero(kWords);
#pragma GCC unroll 8
    for (int from = 0; from < kSide; ++from) {
      if (!kUnzigzag.takes_any[to][from]) continue;
      const auto picks = hn::BitCast(kWords, hn::Load(kBytes, kUnzigzag.picks[to][from].data()));
      values |= hn::TableLookupBytesOr0(lines[from], picks);
    }
    pairs[to] = values * hn::LoadDup128(kWords, &quantizers.values[to * kSide]);
  }

  // Down the columns, keeping two fractional bits.
  transform<11>(pairs, 1 << 10, low);
  transform<11>(pairs + 4, 1 << 10, high);
  auto overflow = hn::Zero(kWords);
  for (int i = 0; i < kSide; ++i) {
    lines[i] = hn::ReorderDemote2To(kWords, low[i], high[i]);
    // libjpeg-turbo adds these in 16 bits. Real images stay below half of this bound.
    overflow = hn::Or(overflow, lines[i] + hn::Set(kWords, 1 << 14));
  }
  transpose(kSums, kQuads, lines, pairs);
  transpose(kSums, kQuads, lines + 4, pairs + 4);

  // Along the rows. Each result lands in the high byte, so that saturating to 16 bits clamps it.
  transform<10>(pairs, 1 << 17, low);
  transform<10>(pairs + 4, 1 << 17, high);
  for (int i = 0; i < kSide; i += 2) {
    const auto left = hn::ReorderDemote2To(kWords, low[i], high[i]);
    const auto right = hn::ReorderDemote2To(kWords, low[i + 1], high[i + 1]);
    const auto levels = hn::Or(high_bytes(left), hn::And(right, hn::Set(kWords, -0x100)));
    pairs[i / 2] = hn::Xor(levels, hn::BitCast(kWords, hn::Set(kBytes, 0x80)));
  }
  transpose(kWords, kSums, pairs, lines);
  for (int i = 0; i < kSide / 2; ++i, first += 2 * row_stride) {
    const hn::Full128<std::uint8_t> half;
    store_two_rows(hn::LowerHalf(half, hn::BitCast(kBytes, lines[i])), first, row_stride);
    store_two_rows(hn::UpperHalf(half, hn::BitCast(kBytes, lines[i])), first + gap, row_stride);
  }
  return hn::AllFalse(kWords, overflow < hn::Zero(kWords));
}

bool inverse_transform(const BlockRun& run) {
  bool in_range = true;
  for (std::ptrdiff_t i = 0; i < run.count; i += 2) {
    const std::ptrdiff_t partner = i + 1 < run.count ? 1 : 0;
    in_range &= transform_pair(run.first + i * run.step, run.first + (i + partner) * run.step,
                               *run.quantizers, run.samples + i * run.sample_step,
                               partner * run.sample_step, run.row_stride);
  }
  return in_range;
}

/// Even and odd pixels are kept apart, so that they widen and narrow without a shuffle.
struct EvenAndOdd {
  Words even, odd;
};

HWY_INLINE EvenAndOdd load(const std::uint8_t* samples) {
  const auto both = hn::BitCast(kWords, hn::LoadU(kBytes, samples));
  return {hn::And(both, hn::Set(kWords, 0xFF)), high_bytes(both)};
}

/// A triangular filter: three parts of the nearest sample to one of the next, down and across.
HWY_INLINE EvenAndOdd upsample(const std::uint8_t* samples, const YCbCrRow& row) {
  const auto column = [&](int x) HWY_ATTR {
    const hn::Full128<std::uint8_t> half;
    return hn::PromoteTo(kWords, hn::LoadU(half, samples + x)) * hn::Set(kWords, 3) +
           hn::PromoteTo(kWords, hn::LoadU(half, samples + row.to_neighbour + x));
  };
  const auto nearest = column(0) * hn::Set(kWords, 3);
  // Neighbours round differently, so that the image has no bias.
  const bool both_ways = row.subsampling.height == 2;
  return {hn::ShiftRight<4>(nearest + column(-1) + hn::Set(kWords, both_ways ? 8 : 4)),
          hn::ShiftRight<4>(nearest + column(1) + hn::Set(kWords, both_ways ? 7 : 8))};
}

struct Rgb {
  Words red, green, blue;
};

/// JFIF's matrix in 16-bit fixed point, with each channel rounded once.
HWY_INLINE Rgb to_rgb(Words luma, Words cb, Words cr) {
  cb -= hn::Set(kWords, 128);
  cr -= hn::Set(kWords, 128);
  const auto twice_red = hn::MulHigh(cr + cr, hn::Set(kWords, 26345));
  const auto green = [](Words pairs) HWY_ATTR {
    return hn::ShiftRight<15>(dot(pairs, -11277, -23401) + hn::Set(kSums, 1 << 14));
  };
  return {luma + cr + hn::ShiftRight<1>(twice_red + hn::Set(kWords, 1)),
          luma + hn::ReorderDemote2To(kWords, green(hn::InterleaveLower(kWords, cb, cr)),
                                      green(hn::InterleaveUpper(kWords, cb, cr))),
          luma + cb + cb + hn::MulFixedPoint15(cb, hn::Set(kWords, -7471))};
}

HWY_INLINE auto narrow(Words even, Words odd) {
  const auto lowest = hn::Zero(kWords), highest = hn::Set(kWords, 255);
  return hn::BitCast(kBytes, hn::Or(hn::Clamp(even, lowest, highest),
                                    hn::ShiftLeft<8>(hn::Clamp(odd, lowest, highest))));
}

template <bool kSubsampled>
void convert_row(const YCbCrRow row, std::uint8_t* rgb) {
  for (int x = 0; x < row.width; x += kRowStep) {
    const auto luma = load(row.luma + x);
    const auto cb = kSubsampled ? upsample(row.chroma[0] + x / 2, row) : load(row.chroma[0] + x);
    const auto cr = kSubsampled ? upsample(row.chroma[1] + x / 2, row) : load(row.chroma[1] + x);
    const Rgb even = to_rgb(luma.even, cb.even, cr.even), odd = to_rgb(luma.odd, cb.odd, cr.odd);
    hn::StoreInterleaved3(narrow(even.red, odd.red), narrow(even.green, odd.green),
                          narrow(even.blue, odd.blue), kBytes, rgb + 3 * x);
  }
}

void convert_to_rgb(const YCbCrRow& row, std::uint8_t* rgb) {
  row.subsampling.width == 2 ? convert_row<true>(row, rgb) : convert_row<false>(row, rgb);
}

#endif

}  // namespace feedline::image::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::image::jpeg {

HWY_EXPORT(is_supported);
HWY_EXPORT(inverse_transform);
HWY_EXPORT(convert_to_rgb);

bool is_supported() { return HWY_DYNAMIC_DISPATCH(is_supported)(); }

bool inverse_transform(const BlockRun& run) { return HWY_DYNAMIC_DISPATCH(inverse_transform)(run); }

void convert_to_rgb(const YCbCrRow& row, std::uint8_t* rgb) {
  HWY_DYNAMIC_DISPATCH(convert_to_rgb)(row, rgb);
}

}  // namespace feedline::image::jpeg
#endif
