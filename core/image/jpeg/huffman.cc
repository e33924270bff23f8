#include "image/jpeg/huffman.h"

#include <algorithm>

namespace feedline::image::jpeg {

bool HuffmanTable::build(const HuffmanCode& code, bool is_dc) {
  code_ = code;
  is_dc_ = is_dc;
  int next = 0, place = 0;
  for (int length = 1; length <= kLongestCode; ++length, next *= 2) {
    places_[length - 1] = place - next;
    next += code.counts[length - 1];
    place += code.counts[length - 1];
    if (next >= 1 << length) return false;  // No code may be all ones.
    limits_[length - 1] = next << (kLongestCode - length);
  }
  return !is_dc ||
         std::all_of(code.symbols, code.symbols + place, [](int size) { return size <= 15; });
}

void HuffmanTable::write_singles(Symbols* lookup) const {
  std::fill_n(lookup, kEntries, Symbols{});
  for_each_code(kLookupBits - 1, [&](int length, int code, const Symbols& positive) {
    if (positive.length > kLongestLookedUp) return;
    const int count = 1 << (kLookupBits - length - 1);
    Symbols* entry = lookup + 2 * code * count;
    std::fill_n(std::fill_n(entry, count, meaning(length, code, true)), count, positive);
  });
}

void HuffmanTable::write_doubles(const Symbols* singles, Symbols* lookup) {
  std::copy_n(singles, kEntries, lookup);
  for (int start = 0, count = 0; start < kEntries; start += count) {
    const Symbols first = singles[start];
    const bool leaves_room = first.length > 0 && first.length < kLookupBits;
    count = leaves_room ? 1 << (kLookupBits - first.length) : 1;
    if (!leaves_room || first.advance > 1 || first.ending != 0) continue;
    const int first_bits = start >> (kLookupBits - first.length);
    for (int rest = 0; rest < count; ++rest) {
      const Symbols& last = singles[rest << first.length];
      const int length = first.length + last.length,
                prefix_length = first.length + last.prefix_length;
      if (last.length == 0 || prefix_length > kLookupBits || length > kLongestLookedUp) continue;
      lookup[start + rest] = {
          .length = static_cast<std::uint8_t>(length),
          .prefix_length = static_cast<std::uint8_t>(prefix_length),
          .advance = static_cast<std::uint8_t>(1 + last.advance),
          .ending = last.ending,
          .first = static_cast<std::int16_t>(first_bits + first.offset),
          .offset = static_cast<std::int16_t>(last.offset - (first_bits << last.length))};
    }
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
  const int symbol = code_.symbols[places_[length - 1] + code];
  const int size = symbol & 15, zeros = symbol >> 4;
  if (size > (is_dc_ ? 11 : 10)) return {};
  const bool ends = !is_dc_ && size == 0 && zeros != 15;
  // The offset cancels the code bits before the magnitude, and sign-extends a negative value.
  const int offset = -(code << size) - static_cast<int>(negative) * ((1 << size) - 1);
  return {.length = static_cast<std::uint8_t>(length + size),
          .prefix_length = static_cast<std::uint8_t>(length + std::min(size, 1)),
          .advance = static_cast<std::uint8_t>(ends ? 1 : zeros + 1),
          .ending = static_cast<std::uint8_t>(ends ? kCoefficients - 1 : 0),
          .offset = static_cast<std::int16_t>(offset)};
}

bool Codebook::build(const Frame& frame) {
  std::array<const std::uint8_t*, kMostTables> sources{};
  const auto add = [&](const HuffmanCode& code, bool is_dc, int& table) {
    table = static_cast<int>(std::find(sources.begin(), sources.begin() + size_, code.counts) -
                             sources.begin());
    if (table < size_) return true;
    sources[size_++] = code.counts;
    if (!tables_[table].build(code, is_dc)) return false;
    Symbols* singles = &entries_[singles_of(table)];
    tables_[table].write_singles(singles);
    if (!is_dc) HuffmanTable::write_doubles(singles, &entries_[doubles_of(table)]);
    return true;
  };
  for (int block = 0; block < frame.blocks(); ++block) {
    const Component& component = frame.components[frame.component_of(block)];
    if (!add(component.dc, true, dc_[block]) || !add(component.ac, false, ac_[block])) return false;
  }
  return true;
}

}  // namespace feedline::image::jpeg
