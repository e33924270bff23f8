#include "image/jpeg/strides.h"

#include <algorithm>

namespace feedline::image::jpeg {

Strides::Strides(const Codebook& book, int blocks)
    : book_(book), start_(blocks * kStatesPerBlock - 1) {
  for (int table = 0; table < book.size(); ++table) {
    write_singles(book[table], singles_[table]);
    if (!book[table].is_dc()) write_joined(book[table], joined_[table]);
  }
  for (int block = 0; block < blocks; ++block) add_states(block, (block + 1) % blocks);
}

Stride Strides::search(std::size_t state, std::uint64_t bits) const {
  if (lookups_[state] == kNoStrides.data()) return {};
  const int block = (bases_[state] + 1) / kStatesPerBlock;
  const int table = ends_block(state) != 0 ? book_.dc_of(block) : book_.ac_of(block);
  return stride_of(book_[table].search(bits));
}

Stride Strides::stride_of(const Symbols& symbol) {
  return {symbol.length, symbol.ending != 0 ? std::uint8_t{kEnding} : symbol.advance};
}

void Strides::write_singles(const HuffmanTable& table, Lookup& lookup) {
  lookup = {};
  table.for_each_code(kBits, [&](int length, int code, const Symbols& symbol) {
    if (symbol.length > HuffmanTable::kLongestLookedUp) return;
    std::fill_n(&lookup[code << (kBits - length)], 1 << (kBits - length), stride_of(symbol));
  });
}

/// What follows a first symbol is looked up in the lookup for the fewer bits that are left.
void Strides::write_joined(const HuffmanTable& table, Lookup& lookup) {
  Lookup narrower{};  // The one for n bits starts at 2^n.
  lookup = {};
  for (int bits = 1; bits <= kBits; ++bits) {
    Stride* entries = bits == kBits ? lookup.data() : &narrower[1 << bits];
    table.for_each_code(bits, [&](int length, int code, const Symbols& symbol) {
      if (symbol.length > HuffmanTable::kLongestLookedUp) return;
      const Stride first = stride_of(symbol);
      Stride* to = entries + (code << (bits - length));
      const int count = 1 << (bits - length);
      if (first.length >= bits || first.advance >= kMostJoined) {
        std::fill_n(to, count, first);
        return;
      }
      const int rests = 1 << (bits - first.length);
      for (int i = 0; i < rests; ++i) {
        const Stride rest = narrower[rests + i];
        const Stride both{static_cast<std::uint8_t>(first.length + rest.length),
                          static_cast<std::uint8_t>(first.advance + rest.advance)};
        const bool fits =
            both.length <= HuffmanTable::kLongestLookedUp && both.advance % kEnding <= kMostJoined;
        to[i] = {fits ? both.length : first.length, fits ? both.advance : first.advance};
      }
      for (int done = rests; done < count; done *= 2) std::copy_n(to, done, to + done);
    });
  }
}

void Strides::add_states(int block, int following) {
  constexpr int kLast = kCoefficients - 1;
  const int first = block * kStatesPerBlock, ac = book_.ac_of(block);
  const auto set = [&](int from, int to, const Lookup& lookup, bool ends) {
    for (int state = first + from; state < first + to; ++state) {
      lookups_[state] = lookup.data();
      bases_[state] = static_cast<std::int16_t>(ends ? following * kStatesPerBlock - 1 : state);
      ends_block_[state] = ends ? 1 : 0;
    }
  };
  set(0, kLast - kMostJoined, joined_[ac], false);
  set(kLast - kMostJoined, kLast, singles_[ac], false);
  set(kLast, kCoefficients, singles_[book_.dc_of(following)], true);
  set(kCoefficients, kEnding, kNoStrides, false);
  set(kEnding, kStatesPerBlock, singles_[book_.dc_of(following)], true);
}

}  // namespace feedline::image::jpeg
