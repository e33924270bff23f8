// The first source has its share of any number of places, rounded to the nearest. The second has
// its share of the places that this leaves, and so on.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "sampling/sequence.h"

namespace feedline {
namespace {

class MixedSequence final : public Sequence {
 public:
  MixedSequence(std::vector<std::unique_ptr<Sequence>> sequences, std::span<const double> weights,
                std::int64_t length)
      : sources_(sequences.size()) {
    const double largest = std::ranges::max(weights);
    double rest = 0;
    for (std::size_t i = sources_.size(); i-- > 0;) {
      const double weight = weights[i] / largest;
      rest += weight;
      sources_[i].share = weight > 0 ? std::llround(std::ldexp(weight / rest, kShareBits)) : 0;
    }
    facts_ = {.length = length, .fingerprint = static_cast<std::uint64_t>(length)};
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const Facts& own = sequences[i]->facts();
      sources_[i].first_sample = facts_.samples;
      facts_.samples += own.samples;
      facts_.fingerprint = hash_of({facts_.fingerprint, own.fingerprint, sources_[i].share});
      if (weights[i] > 0) {
        const double spread = static_cast<double>(own.block_spread) * rest / (weights[i] / largest);
        facts_.block_spread = std::max<std::int64_t>(
            facts_.block_spread, std::llround(std::min<double>(spread, length)));
      }
      sources_[i].sequence = std::move(sequences[i]);
    }
  }

  std::int64_t sample_at(std::uint64_t seed, std::uint64_t epoch,
                         std::int64_t place) const override {
    // The places before this one, since the job began, that no earlier source has.
    __uint128_t before = __uint128_t{epoch} * facts_.length + place;
    for (std::size_t i = 0;; ++i) {
      const Source& source = sources_[i];
      const __uint128_t drawn = source.places_among(before);
      if (source.places_among(before + 1) == drawn) {
        before -= drawn;
        continue;
      }
      const std::int64_t length = source.sequence->facts().length;
      return source.first_sample +
             source.sequence->sample_at(hash_of({seed, i}),
                                        static_cast<std::uint64_t>(drawn / length),
                                        static_cast<std::int64_t>(drawn % length));
    }
  }

 private:
  /// So that the product with a count of places fits in 128 bits.
  static constexpr int kShareBits = 48;

  struct Source {
    __uint128_t places_among(__uint128_t places) const {
      return (places * share + (std::uint64_t{1} << (kShareBits - 1))) >> kShareBits;
    }

    std::unique_ptr<Sequence> sequence;
    /// Its part of what the earlier sources leave. The last one with any weight has all of that.
    std::uint64_t share = 0;
    std::int64_t first_sample = 0;
  };

  std::vector<Source> sources_;
};

}  // namespace

std::unique_ptr<Sequence> mixed_sequence(std::vector<std::unique_ptr<Sequence>> sources,
                                         const Weights& weights, std::int64_t length) {
  return std::make_unique<MixedSequence>(std::move(sources), weights.values(), length);
}

}  // namespace feedline
