#include "sampling/sequence.h"

#include <numeric>

#include "base/fail.h"
#include "base/random.h"
#include "sampling/blocks.h"
#include "sampling/shuffle.h"

namespace feedline {
namespace {

/// Epochs are consecutive windows on a list of the samples that repeats without end. So each has a
/// sample the floor or the ceiling of its share of times, and so have all of them together.
class EvenSequence final : public Sequence {
 public:
  EvenSequence(std::int64_t samples, std::int64_t length, bool shuffle,
               std::optional<Blocks> blocks)
      : shuffle_(shuffle),
        blocks_(shuffle ? blocks : std::nullopt),
        epochs_per_list_(samples / std::gcd(samples, length)) {
    facts_ = {.samples = samples, .length = length, .each_once = length == samples};
    facts_.fingerprint = hash_of({static_cast<std::uint64_t>(samples),
                                  static_cast<std::uint64_t>(length), shuffle ? 1U : 0U});
    if (blocks) facts_.block_spread = blocks->size;
    if (!blocks_) return;
    facts_.block_spread *= blocks_->window * blocks_->lanes;
    for (const std::int64_t setting : {blocks_->size, blocks_->lanes, blocks_->window}) {
      facts_.fingerprint = hash_of({facts_.fingerprint, static_cast<std::uint64_t>(setting)});
    }
  }

  std::int64_t sample_at(std::uint64_t seed, std::uint64_t epoch,
                         std::int64_t place) const override {
    const auto samples = static_cast<std::uint64_t>(facts_.samples);
    const auto length = static_cast<std::uint64_t>(facts_.length);
    const std::uint64_t within =
        shuffle_ && !blocks_ ? shuffled(place, length, hash_of({seed, epoch})) : place;
    const auto listed =
        static_cast<std::uint64_t>((__uint128_t{epoch} * length + within) % samples);
    if (!shuffle_ || (facts_.each_once && !blocks_)) return static_cast<std::int64_t>(listed);
    // The list is shuffled anew whenever an epoch starts at its start.
    const std::uint64_t key = hash_of({seed, epoch / epochs_per_list_, 0});
    return static_cast<std::int64_t>(blocks_ ? shuffled_in_blocks(listed, samples, *blocks_, key)
                                             : shuffled(listed, samples, key));
  }

 private:
  bool shuffle_;
  std::optional<Blocks> blocks_;
  std::uint64_t epochs_per_list_;
};

}  // namespace

std::unique_ptr<Sequence> sequence_of(const Order& order, std::int64_t samples,
                                      const Labels& labels) {
  if (samples < 1 || samples > kLongestSequence) {
    fail<ErrorKind::kValue>("an order needs from 1 to {} samples, but there are {}",
                            kLongestSequence, samples);
  }
  if (order.weights == Weights()) {
    return std::make_unique<EvenSequence>(samples, order.epoch_size.value_or(samples),
                                          order.shuffle, order.blocks);
  }
  if (order.blocks) {
    fail<ErrorKind::kValue>(
        "`weights` cannot be combined with `block`, which would bring a sample's repeats together; "
        "weight whole readers with `readers.mix`");
  }
  return weighted_sequence(order, samples, labels);
}

}  // namespace feedline
