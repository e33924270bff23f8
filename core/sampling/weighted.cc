// Systematic sampling. The samples lie side by side on a line, each as wide as its expected count,
// and an epoch takes those under a comb with a tooth at every whole step. A sample thus comes the
// floor or the ceiling of its count. Moving the comb for each epoch rotates the remainders.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "base/random.h"
#include "sampling/sequence.h"
#include "sampling/shuffle.h"

namespace feedline {
namespace {

/// Widths are in fixed point, so that they add up exactly and alike on every machine.
constexpr int kFractionBits = 30;
constexpr std::int64_t kOne = std::int64_t{1} << kFractionBits;
constexpr std::int64_t kMostWeights = kOne;
constexpr std::int64_t kLongestWeighted = std::int64_t{1} << 32;

using Indices = std::vector<std::uint32_t>;

/// Zeros in huge pages, since look-ups at random places would otherwise wait for the page tables.
template <typename T>
std::vector<T> table_of(std::size_t size) {
  std::vector<T> table;
  table.reserve(size);
  prefer_huge_pages(table.data(), size * sizeof(T));
  table.resize(size);
  return table;
}

/// Lists the samples by group, and at random within each. A group then gets its total to within
/// one, and the comb cannot fall in step with a pattern in the data, such as alternating classes.
/// Without a shuffle the list is empty.
Indices arranged(const Order& order, std::int64_t samples, std::size_t groups,
                 const auto& group_of) {
  if (!order.shuffle) return {};
  Indices ends(groups);
  Indices members = table_of<std::uint32_t>(samples);
  for (std::int64_t sample = 0; sample < samples; ++sample) ++ends[group_of(sample)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::uint32_t{0});
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    members[ends[group_of(sample)]++] = sample;
  }
  Random random(order.seed.value_or(0));
  for (std::uint32_t at = 0; const std::uint32_t end : ends) {
    for (; at < end; ++at) std::swap(members[at], members[at + random.below(end - at)]);
  }
  return members;
}

/// Kahan's sum, since a count that should be whole must not be off by more than the last bit.
double sum_of(std::span<const std::int64_t> bits, double unit) {
  double sum = 0;
  for (double lost = 0; const std::int64_t each : bits) {
    const double term = std::bit_cast<double>(each) / unit - lost;
    const double next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  return sum;
}

/// Makes up for rounding, so that the widths add up to `total`. It spreads the difference over
/// those that are not whole, and takes none of them past a whole number.
void settle(std::vector<std::int64_t>& widths, std::int64_t total) {
  const auto has_fraction = [](std::int64_t width) { return width % kOne != 0; };
  std::int64_t owed = total - std::reduce(widths.begin(), widths.end());
  while (owed != 0) {
    const std::int64_t takers = std::ranges::count_if(widths, has_fraction);
    const std::int64_t share = std::abs(owed) / std::max<std::int64_t>(takers, 1) + 1;
    for (std::int64_t& width : widths) {
      if (!has_fraction(width)) continue;
      const std::int64_t fraction = width % kOne;
      const std::int64_t change =
          std::clamp(std::clamp(owed, -share, share), -fraction, kOne - fraction);
      width += change;
      owed -= change;
    }
  }
}

class WeightedSequence final : public Sequence {
 public:
  /// `members` lists the samples along the line. If it is empty, they lie and come in their order.
  WeightedSequence(std::int64_t samples, std::int64_t length, Indices members,
                   const auto& weight_of)
      : members_(std::move(members)), ends_(table_of<std::int64_t>(samples)) {
    // The weights wait in the memory of the result, which may be hundreds of megabytes.
    double largest = 0;
    for (std::int64_t at = 0; at < samples; ++at) {
      const double weight = weight_of(member(at));
      largest = std::max(largest, weight);
      ends_[at] = std::bit_cast<std::int64_t>(weight);
    }
    const double scale = static_cast<double>(length * kOne) / sum_of(ends_, largest);
    for (std::int64_t& each : ends_) {
      each = std::llround(std::bit_cast<double>(each) / largest * scale);
    }
    settle(ends_, length * kOne);
    std::inclusive_scan(ends_.begin(), ends_.end(), ends_.begin());
    index_stretches(length);
    facts_ = {.samples = samples,
              .length = length,
              .fingerprint = hash_of({hash_of_elements(ends_), hash_of_elements(members_)})};
  }

  std::int64_t sample_at(std::uint64_t seed, std::uint64_t epoch,
                         std::int64_t place) const override {
    // Steps of the golden ratio spread the comb's offsets most evenly, after any number of epochs.
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t offset = (hash_of({seed}) + epoch * kGoldenRatio) >> (64 - kFractionBits);
    const std::uint64_t tooth =
        members_.empty() ? place : shuffled(place, facts_.length, hash_of({seed, epoch}));
    const std::size_t stretch = tooth / teeth_per_stretch_;
    const std::size_t first = firsts_[stretch];
    const std::size_t last = firsts_[stretch + 1];
    // All at once, since each of these is likely to miss the cache.
    for (const std::size_t at : {first, (first + last) / 2, last}) {
      __builtin_prefetch(ends_.data() + at);
      if (!members_.empty()) __builtin_prefetch(members_.data() + at);
    }
    const auto point = static_cast<std::int64_t>(tooth * kOne + offset);
    return member(std::upper_bound(ends_.begin() + first, ends_.begin() + last, point) -
                  ends_.begin());
  }

 private:
  std::int64_t member(std::int64_t at) const { return members_.empty() ? at : members_[at]; }

  /// A search of the whole line would miss the cache at most of its steps.
  void index_stretches(std::int64_t length) {
    constexpr std::int64_t kSamplesPerStretch = 16;
    teeth_per_stretch_ = length / (std::ssize(ends_) / kSamplesPerStretch + 1) + 1;
    const std::int64_t stretches = length / teeth_per_stretch_ + 1;
    firsts_.reserve(stretches + 1);
    for (std::int64_t stretch = 0, at = 0; stretch <= stretches; ++stretch) {
      const std::int64_t start = std::min(stretch * teeth_per_stretch_, length) * kOne;
      while (at < std::ssize(ends_) && ends_[at] <= start) ++at;
      firsts_.push_back(at);
    }
  }

  Indices members_;
  /// Where each member ends on the line.
  std::vector<std::int64_t> ends_;
  /// For each stretch of the line, the member that lies at its start.
  Indices firsts_;
  std::int64_t teeth_per_stretch_ = 1;
};

std::unique_ptr<Sequence> balanced(const Order& order, std::int64_t samples, std::int64_t length,
                                   const Labels& labels) {
  struct Class {
    std::size_t number;
    std::int64_t samples = 0;
  };
  std::unordered_map<std::int32_t, Class> classes;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    ++classes.try_emplace(labels(sample), Class{classes.size()}).first->second.samples;
  }
  const auto class_of = [&](std::int64_t sample) { return classes.at(labels(sample)).number; };
  return std::make_unique<WeightedSequence>(
      samples, length, arranged(order, samples, classes.size(), class_of),
      [&](std::int64_t sample) { return 1.0 / classes.at(labels(sample)).samples; });
}

}  // namespace

std::unique_ptr<Sequence> weighted_sequence(const Order& order, std::int64_t samples,
                                            const Labels& labels) {
  const std::int64_t length = order.epoch_size.value_or(samples);
  if (samples > kMostWeights || length > kLongestWeighted) {
    fail<ErrorKind::kValue>("`weights` work on at most {} samples, in epochs of at most {}",
                            kMostWeights, kLongestWeighted);
  }
  if (order.weights.is_balanced()) {
    if (labels) return balanced(order, samples, length, labels);
    fail<ErrorKind::kValue>(
        R"("balanced" needs a reader with one label for each sample; give `weights` as numbers)");
  }
  const std::span<const double> values = order.weights.values();
  if (std::ssize(values) != samples) {
    fail<ErrorKind::kValue>("there are {} `weights` for {} samples; give one for each sample",
                            values.size(), samples);
  }
  // Samples of equal weight, which are usually a class, form a group.
  constexpr std::size_t kGroups = 4096;
  const auto group_of = [&](std::int64_t sample) {
    return hash_of({std::bit_cast<std::uint64_t>(values[sample])}) % kGroups;
  };
  return std::make_unique<WeightedSequence>(samples, length,
                                            arranged(order, samples, kGroups, group_of),
                                            [&](std::int64_t sample) { return values[sample]; });
}

}  // namespace feedline
