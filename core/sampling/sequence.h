#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "feedline/order.h"

// Which sample has each place of an epoch. Checkpoints hold only a place, so the results of these
// functions must never change between releases.
namespace feedline {

constexpr std::int64_t kLongestSequence = std::int64_t{1} << 47;

/// A pure function, which is looked up and never stored. Thread-safe.
class Sequence {
 public:
  struct Facts {
    std::int64_t samples = 0;
    /// The places in an epoch.
    std::int64_t length = 0;
    /// Whether an epoch has each sample once.
    bool each_once = false;
    /// A hash of all that decides the sequence, except the seed that sample_at() is given.
    std::uint64_t fingerprint = 0;
    /// Under blocks, the samples of one come within this many places. Otherwise 0.
    std::int64_t block_spread = 0;
  };

  virtual ~Sequence() = default;

  const Facts& facts() const { return facts_; }
  /// Requires a place from 0 up to the length.
  virtual std::int64_t sample_at(std::uint64_t seed, std::uint64_t epoch,
                                 std::int64_t place) const = 0;

 protected:
  Facts facts_;
};

/// Gives a sample's class.
using Labels = std::function<std::int32_t(std::int64_t sample)>;

/// The sequence that `order` asks for. `labels` is null if the samples have no classes. Throws
/// Error if the weights do not suit the samples.
std::unique_ptr<Sequence> sequence_of(const Order& order, std::int64_t samples,
                                      const Labels& labels = nullptr);

/// The part of sequence_of() for an order with weights. A shuffled one builds the order's seed in.
std::unique_ptr<Sequence> weighted_sequence(const Order& order, std::int64_t samples,
                                            const Labels& labels);

/// Interleaves sources so that every stretch keeps to `weights`, which has one for each. A source
/// goes through its own epochs one after another, regardless of the mixture's. The first source's
/// samples are numbered first.
std::unique_ptr<Sequence> mixed_sequence(std::vector<std::unique_ptr<Sequence>> sources,
                                         const Weights& weights, std::int64_t length);

}  // namespace feedline
