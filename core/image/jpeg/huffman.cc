#include "image/jpeg/huffman.h"

#include <algorithm>

namespace feedline::image::jpeg {

bool HuffmanTable::build(const HuffmanCode& code, bool is_dc) {
  symbols_ = code.symbols;
  is_dc_ = is_dc;
  singles_ = {};
  int next = 0, place = 0;
  for (int length = 1; length <= kLongestCode; ++length, next *= 2) {
    const int end = next + code.counts[length - 1];
    if (end >= 1 << length) return false;  // No code may be all ones.
    places_[length - 1] = place - next;
    limits_[length - 1] = end << (kLongestCode - length);
    for (; next < end; ++next, ++place) {
      if (is_dc && symbols_[place] > 15) return false;
      const int spare = kLookupBits - length - 1;
      if (spare < 0) continue;
      for (const int sign : {0, 1}) {
        const Symbols symbol = meaning(length, next, sign == 0);
        if (symbol.length > kLongestLookedUp) continue;
        std::fill_n(singles_.begin() + ((2 * next + sign) << spare), 1 << spare, symbol);
      }
    }
  }
  if (is_dc) return true;

  doubles_ = singles_;
  for (int bits = 0; bits < std::ssize(singles_);) {
    const Symbols& first = singles_[bits];
    const bool leaves_room = first.length > 0 && first.length < kLookupBits;
    const int count = leaves_room ? 1 << (kLookupBits - first.length) : 1;
    if (leaves_room && first.last_run <= kLongestFirstRun) add_doubles(bits, count, first);
    bits += count;
  }
  return true;
}

void HuffmanTable::add_doubles(int start, int count, const Symbols& first) {
  const int first_bits = start >> (kLookupBits - first.length);
  for (int rest = 0; rest < count; ++rest) {
    const Symbols& last = singles_[rest << first.length];
    const int length = first.length + last.length,
              prefix_length = first.length + last.prefix_length;
    if (last.length == 0 || prefix_length > kLookupBits || length > kLongestLookedUp) continue;
    doubles_[start + rest] = {
        .length = static_cast<std::uint8_t>(length),
        .prefix_length = static_cast<std::uint8_t>(prefix_length),
        .first_run = first.last_run,
        .last_run = static_cast<std::uint8_t>(first.last_run + 1 + last.last_run),
        .first = static_cast<std::int16_t>(first_bits + first.offset),
        .offset = static_cast<std::int16_t>(last.offset - (first_bits << last.length))};
  }
}

Symbols HuffmanTable::search(std::uint64_t bits) const {
  const std::uint16_t first = bits >> (64 - kLongestCode);
  std::uint16_t length = 1;
#pragma GCC unroll 1  // If not unrolled, the loop becomes one vector comparison.
  for (const std::uint16_t limit : limits_) length += first >= limit;
  if (length > kLongestCode) return {};
  return meaning(length, first >> (kLongestCode - length), (bits << length) >> 63 == 0);
}

Symbols HuffmanTable::meaning(int length, int code, bool negative) const {
  const int symbol = symbols_[places_[length - 1] + code];
  const int size = symbol & 15, zeros = symbol >> 4;
  if (size > (is_dc_ ? 11 : 10)) return {};
  const std::uint8_t run = !is_dc_ && size == 0 && zeros != 15 ? Symbols::kEndOfBlock : zeros;
  // The offset cancels the code bits before the magnitude, and sign-extends a negative value.
  const int offset = -(code << size) - static_cast<int>(negative) * ((1 << size) - 1);
  return {.length = static_cast<std::uint8_t>(length + size),
          .prefix_length = static_cast<std::uint8_t>(length + std::min(size, 1)),
          .first_run = run,
          .last_run = run,
          .offset = static_cast<std::int16_t>(offset)};
}

}  // namespace feedline::image::jpeg
