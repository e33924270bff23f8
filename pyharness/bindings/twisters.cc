// A short cut to seeding Python's and NumPy's global generators. Their own functions take 20 us for
// each range of work, which for small samples is more than the range itself.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>

#include "bindings.h"

namespace feedline::python {
namespace {

constexpr std::size_t kTwisterWords = 624;
using TwisterState = std::array<std::uint32_t, kTwisterWords>;

/// What every seeding by a key starts from.
constexpr TwisterState kUnkeyed = [] {
  TwisterState words{19650218};
  for (std::uint32_t i = 1; i < kTwisterWords; ++i) {
    words[i] = 1812433253U * (words[i - 1] ^ (words[i - 1] >> 30)) + i;
  }
  return words;
}();

/// MT19937's seeding by a key (Matsumoto and Nishimura, 2002), a step at a time. Each step waits
/// for the one before, so two seedings in lockstep take no longer than one.
class Seeding {
 public:
  Seeding(TwisterState& words, const std::array<std::uint32_t, 3>& key, std::uint32_t length)
      : words_(words) {
    for (std::uint32_t i = 0; i < addends_.size(); ++i) addends_[i] = key[i % length] + i % length;
  }

  /// Steps go through words 1 to 623 and then 1 again.
  void absorb(std::uint32_t step, std::uint32_t word) {
    const std::uint32_t before = step + 1 < kTwisterWords ? kUnkeyed[word] : words_[word];
    words_[word] = last_ = (before ^ folded() * 1664525U) + addends_[step % addends_.size()];
  }
  /// Steps go through words 2 to 623 and then 1.
  void scramble(std::uint32_t word) {
    words_[word] = last_ = (words_[word] ^ folded() * 1566083941U) - word;
  }
  void finish() { words_[0] = 0x80000000U; }

 private:
  std::uint32_t folded() const { return last_ ^ (last_ >> 30); }

  TwisterState& words_;
  /// Keys of one, two and three words all repeat after six.
  std::array<std::uint32_t, 6> addends_{};
  std::uint32_t last_ = kUnkeyed[0];
};

/// Knows what `_seeding.Seeder` leaves in each generator. If that is still there at the next
/// seed, then nothing has drawn from it and its layout is as expected, so only the words need
/// change.
class Twisters {
 public:
  /// Takes the addresses of the words, or 0. Returns which of the two it has seeded.
  std::tuple<bool, bool> reseed(std::uint64_t seed, std::uintptr_t python, std::uintptr_t numpy) {
    const bool python_idle = holds(python, python_);
    const bool numpy_idle = holds(numpy, numpy_);
    compute(seed);
    if (python_idle) std::memcpy(words_at(python), python_.data(), sizeof(TwisterState));
    if (numpy_idle) std::memcpy(words_at(numpy), numpy_.data(), sizeof(TwisterState));
    return {python_idle, numpy_idle};
  }

 private:
  static void* words_at(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  static bool holds(std::uintptr_t address, const TwisterState& state) {
    return address != 0 && std::memcmp(words_at(address), state.data(), sizeof(state)) == 0;
  }

  void compute(std::uint64_t seed) {
    const std::array<std::uint32_t, 3> key{static_cast<std::uint32_t>(seed),
                                           static_cast<std::uint32_t>(seed >> 32), 1};
    Seeding python(python_, key, key[1] == 0 ? 1 : 2);
    Seeding numpy(numpy_, key, 3);
    const auto wrapped = [](std::uint32_t word) { return word < kTwisterWords ? word : 1; };
    for (std::uint32_t step = 0; step < kTwisterWords; ++step) {
      python.absorb(step, wrapped(step + 1));
      numpy.absorb(step, wrapped(step + 1));
    }
    for (std::uint32_t word = 2; word <= kTwisterWords; ++word) {
      python.scramble(wrapped(word));
      numpy.scramble(wrapped(word));
    }
    python.finish();
    numpy.finish();
  }

  TwisterState python_ = kUnkeyed;
  TwisterState numpy_ = kUnkeyed;
};

}  // namespace

void bind_twisters(py::module_& module) {
  py::class_<Twisters>(module, "Twisters").def(py::init()).def("reseed", &Twisters::reseed);
}

}  // namespace feedline::python
