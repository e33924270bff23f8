#include "base/random.h"

#include <Random123/philox.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace feedline {
namespace {

/// Maps uniform bits onto [0, count), with a bias of at most count / 2^64.
std::uint64_t scale(std::uint64_t bits, std::uint64_t count) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(bits) * count) >> 64);
}

}  // namespace

std::uint64_t hash_of(std::initializer_list<std::uint64_t> values) {
  return XXH3_64bits(values.begin(), values.size() * sizeof(std::uint64_t));
}

std::uint64_t hash_of_text(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::uint64_t Random::bits() {
  if (drawn_ % 2 == 0) {
    const auto block = r123::Philox2x64()({{drawn_ / 2, 0}}, {{key_}});
    block_ = {block[0], block[1]};
  }
  return block_[drawn_++ % 2];
}

// Box and Muller's transform.
double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::uint64_t Random::below(std::uint64_t count) { return scale(bits(), count); }

// The swap-or-not shuffle (Hoang, Morris and Rogaway, 2012). Each round is an involution of
// [0, size) itself, so no size is special and small ones are as uniform as large ones.
std::uint64_t permute(std::uint64_t index, std::uint64_t size, std::uint64_t key) {
  constexpr std::uint64_t kRounds = 64;
  Random pivots(key);
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    const std::uint64_t bits = pivots.bits();
    const std::uint64_t pivot = scale(bits, size);
    const std::uint64_t partner = pivot >= index ? pivot - index : pivot + size - index;
    if ((hash_of({bits, std::max(index, partner)}) & 1) != 0) index = partner;
  }
  return index;
}

}  // namespace feedline
