#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace feedline {

/// Hashes a tuple. Seeds and epochs are hashed, never added, so nearby seeds give unrelated orders.
std::uint64_t hash_of(std::initializer_list<std::uint64_t> values);
std::uint64_t hash_of_text(std::string_view bytes);
template <typename T>
std::uint64_t hash_of_elements(const std::vector<T>& elements) {
  return hash_of_text(
      {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)});
}

/// A counter-based stream (Philox): the draws are a pure function of the key. The distributions
/// are our own because those of `std::` differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t key) : key_(key) {}

  std::uint64_t bits();
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// With a mean of 0 and a standard deviation of 1.
  double normal();
  /// In [0, count). Requires count > 0.
  std::uint64_t below(std::uint64_t count);

 private:
  std::uint64_t key_;
  std::uint64_t drawn_ = 0;
  std::array<std::uint64_t, 2> block_{};
};

/// Maps `index` through the permutation of [0, size) that `key` selects. It takes constant time and
/// memory, so any position of any epoch can be looked up without shuffling a list.
std::uint64_t permute(std::uint64_t index, std::uint64_t size, std::uint64_t key);

}  // namespace feedline
