#include "checker/shard_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "checker/numbering.h"
#include "checker/odds.h"
#include "checker/streams.h"

namespace feedline::conformance {
namespace {

constexpr double kOddsWorthANote = 3;

/// A rank and, if its batches say so, a worker.
using Reader = std::pair<int, std::optional<int>>;

/// Where a sample came in an epoch.
struct Seat {
  Id number;
  Id id;
  Reader reader;
  std::int32_t place;
  /// In Job::files, or -1.
  std::int32_t file;
};

/// Sorted by number, with each sample's first copy only.
std::vector<Seat> seats_in(const Epoch& epoch, const Numbering& numbering) {
  std::vector<Seat> seats;
  seats.reserve(epoch.distinct);
  for (const Stream& stream : streams_of(epoch, /*workers=*/0)) {
    const Share& share = *stream.share;
    for (std::int32_t place = 0; place < stream.size(); ++place) {
      const std::int32_t row = stream.rows[place];
      if (share.repeats[row]) continue;
      seats.push_back({numbering(share.ids[row]), share.ids[row], Reader(share.rank, stream.worker),
                       place, share.files.empty() ? -1 : share.files[row]});
    }
  }
  std::ranges::sort(seats, {}, &Seat::number);
  return seats;
}

/// Each shard's seats, as indices. The shards are in the order of their names or ids.
using ShardSeats = std::vector<std::vector<std::int32_t>>;

ShardSeats named_shards(const Job& job, const std::vector<Seat>& seats) {
  std::map<std::int32_t, std::vector<std::int32_t>> by_file;
  for (std::int32_t index = 0; index < std::ssize(seats); ++index) {
    by_file[seats[index].file].push_back(index);
  }
  ShardSeats shards;
  for (auto& [file, indices] : by_file) shards.push_back(std::move(indices));
  std::ranges::sort(shards, precedes_naturally, [&](const auto& indices) {
    return std::string_view(job.files[seats[indices[0]].file]);
  });
  return shards;
}

/// Cuts the ids wherever their reader changes, or their place jumps by more than a shuffle buffer
/// explains. A cut that is missed only weakens the evidence, so this errs towards too few.
ShardSeats inferred_shards(const std::vector<Seat>& seats) {
  constexpr std::int32_t kLeastShard = 5;
  const auto count = static_cast<std::int32_t>(seats.size());
  std::vector<std::int32_t> strides;
  for (std::int32_t index = 1; index < count; ++index) {
    if (seats[index].reader != seats[index - 1].reader) continue;
    strides.push_back(std::abs(seats[index].place - seats[index - 1].place));
  }
  if (strides.empty()) return {};
  const auto middle = strides.begin() + std::ssize(strides) / 2;
  std::ranges::nth_element(strides, middle);
  // A buffer's delays are geometric, so the longest grows with the logarithm of their number.
  const double jump = *middle * (2 + 0.75 * std::log(count));

  // The median of a few neighbours keeps a shard's edge, and ignores a sample that was held back.
  const auto smoothed = [&](std::int32_t index) {
    std::array<std::int32_t, kLeastShard> places{};
    const std::int32_t first = std::clamp(index - kLeastShard / 2, 0, count - kLeastShard);
    std::ranges::transform(std::span(seats).subspan(first, kLeastShard), places.begin(),
                           &Seat::place);
    std::ranges::sort(places);
    return places[kLeastShard / 2];
  };
  ShardSeats shards;
  std::int32_t covered = 0;
  for (std::int32_t first = 0, index = 1; index <= count; ++index) {
    if (index < count && seats[index].reader == seats[index - 1].reader &&
        std::abs(smoothed(index) - smoothed(index - 1)) <= jump) {
      continue;
    }
    if (index - first >= kLeastShard) {
      std::vector<std::int32_t>& indices = shards.emplace_back(index - first);
      std::iota(indices.begin(), indices.end(), first);
      covered += index - first;
    }
    first = index;
  }
  return covered >= count - count / 4 ? shards : ShardSeats();
}

ShardSeats shards_among(const Job& job, const std::vector<Seat>& seats) {
  const bool named = std::ranges::all_of(seats, [](const Seat& seat) { return seat.file >= 0; });
  return named ? named_shards(job, seats) : inferred_shards(seats);
}

/// A shard that one reader read in both epochs.
struct KeptShard {
  /// Its place among the shards' names or ids.
  std::int64_t number;
  const Seat* first;
  /// The mean place of its samples.
  double before, after;
};

struct ShardComparison {
  ShardComparison(const ShardSeats& shards, const std::vector<Seat>& before,
                  const std::vector<Seat>& after) {
    for (std::int64_t number = 0; number < std::ssize(shards); ++number) {
      KeptShard shard{number, &before[shards[number][0]], 0, 0};
      std::int64_t kept = 0;
      std::pair<int, int> last;
      for (const std::int32_t index : shards[number]) {
        const Seat& was = before[index];
        const auto is = std::ranges::lower_bound(after, was.number, {}, &Seat::number);
        if (is == after.end() || is->number != was.number) continue;
        if (is->reader != was.reader || was.reader != shard.first->reader) continue;
        shard.before += was.place;
        shard.after += is->place;
        if (kept++ > 0) {
          ++neighbours;
          neighbours_swapped += (was.place > last.first) != (is->place > last.second) ? 1 : 0;
        }
        last = {was.place, is->place};
      }
      if (kept == 0) continue;
      stayed += kept;
      shard.before /= kept;
      shard.after /= kept;
      by_reader[shard.first->reader].push_back(shard);
    }
    for (auto& [reader, kept] : by_reader) std::ranges::sort(kept, {}, &KeptShard::before);
  }

  /// In the earlier epoch's order.
  std::map<Reader, std::vector<KeptShard>> by_reader;
  std::int64_t stayed = 0;
  std::int64_t neighbours = 0;
  std::int64_t neighbours_swapped = 0;
};

/// Counts the pairs that the later epoch has the other way round, stopping soon after `most`.
std::int64_t count_swaps(std::vector<KeptShard> shards, std::int64_t most) {
  std::int64_t swaps = 0;
  for (std::size_t next = 1; next < shards.size() && swaps <= most; ++next) {
    for (auto at = next; at > 0 && shards[at].after < shards[at - 1].after; --at, ++swaps) {
      std::swap(shards[at], shards[at - 1]);
    }
  }
  return swaps;
}

std::int64_t count_descents(const std::vector<KeptShard>& shards) {
  std::int64_t descents = 0;
  for (std::size_t at = 1; at < shards.size(); ++at) {
    descents += shards[at].number < shards[at - 1].number ? 1 : 0;
  }
  return descents;
}

/// A fair loader may shuffle only within each worker's fixed part of the shards.
double log_orders_of_shards(const Job& job, const Reader& reader, std::int64_t shards) {
  const std::int64_t parts =
      reader.second ? 1 : std::clamp<std::int64_t>(job.workload.workers, 1, shards);
  return parts * log_factorial(shards / parts);
}

std::string spell_shards(const Job& job, const std::vector<KeptShard>& shards) {
  Ids firsts;
  std::vector<std::string_view> names;
  for (const KeptShard& shard : shards) {
    firsts.push_back(shard.first->id);
    if (shard.first->file >= 0 && names.size() < 4) names.push_back(job.files[shard.first->file]);
  }
  if (names.empty()) return "the runs of ids that start with " + job.spell(firsts);
  return fmt::format("['{}'{}]", fmt::join(names, "', '"),
                     names.size() < shards.size() ? ", ..." : "");
}

}  // namespace

void ShardOrder::judge_epoch(const Job& job, std::size_t index, const Moment& now) {
  const Epoch& earlier = job.epochs[index - 1];
  const Epoch& later = job.epochs[index];
  const std::int64_t samples = std::min(earlier.distinct, later.distinct);
  // A mixture's sources are read side by side, so their shards have no one order.
  if (job.workload.intent.mixture) return;
  if (is_settled_ || std::cmp_less(samples, kSignificantLength)) return;
  const Numbering numbering(job);
  const std::vector<Seat> before = seats_in(earlier, numbering);
  const ShardSeats shards = shards_among(job, before);
  is_settled_ = shards.size() < 2;
  if (is_settled_) return;

  const ShardComparison found(shards, before, seats_in(later, numbering));
  std::int64_t pairs = 0;
  std::int64_t swaps = 0;
  std::int64_t choices = 0;
  std::int64_t descents = 0;
  for (const auto& [reader, kept] : found.by_reader) {
    const std::int64_t count = std::ssize(kept);
    pairs += count * (count - 1) / 2;
    choices += count - 1;
    // A sample shuffle swaps only shards that are near each other.
    constexpr std::int64_t kFarthest = 64;
    const std::int64_t own = count_swaps(kept, kFarthest * count);
    swaps += own > kFarthest * count ? count * (count - 1) / 2 : own;
    descents += count_descents(kept);
    log_orders_ += log_orders_of_shards(job, reader, count);
  }
  choices_ += choices;
  swaps_ += swaps;
  mixes_samples_ |= 10 * found.neighbours_swapped > found.neighbours;
  const bool changes = 2 * found.stayed < samples || 6 * swaps > pairs;
  // Shards in the order of their names were never shuffled, which at worst is a weak shuffle.
  is_settled_ = changes || 10 * descents <= choices;
  if (is_settled_ || frozen_) return;

  const auto count = [](const auto& entry) { return entry.second.size(); };
  const auto& [reader, kept] = *std::ranges::max_element(found.by_reader, {}, count);
  frozen_ = now.draft(
      job, later.shares[reader.first].at_step(0), "frozen-shuffle",
      fmt::format("the shards came in the order of epoch {}: {} read {}", earlier.number(),
                  spell_worker(reader.first, reader.second), spell_shards(job, kept)));
}

void ShardOrder::finish(const Job& job, const Moment& end) {
  const double odds = log_odds();
  if (is_settled_ || !frozen_ || odds < std::log(kOddsWorthANote)) return;
  if (!mixes_samples_ && !job.workload.shuffle) {
    frozen_->kind = "same-order";
    frozen_->sentence += " That is right for an unsorted list of files that is never shuffled.";
    return end.note(std::move(*frozen_));
  }
  if (mixes_samples_) frozen_->sentence += " Only the samples within them were shuffled anew.";
  if (odds >= std::log(kOdds)) return end.report(std::move(*frozen_));
  note_few_shards(std::move(*frozen_), odds, end);
}

/// Of the orders of n shards, at most C(n - 1 + k, k) lie within k swaps of a given one.
double ShardOrder::log_odds() const {
  double log_near = 0;
  for (std::int64_t swap = 1; swap <= swaps_ && !is_settled_; ++swap) {
    log_near += std::log(static_cast<double>(choices_ + swap) / swap);
  }
  return log_orders_ - log_near;
}

std::optional<ShardSequence> shard_sequence_of(const Job& job, const Epoch& epoch) {
  const std::vector<Seat> seats = seats_in(epoch, Numbering(job));
  const ShardComparison found(shards_among(job, seats), seats, seats);
  std::int64_t choices = 0;
  std::int64_t descents = 0;
  double log_odds = 0;
  for (const auto& [reader, shards] : found.by_reader) {
    const std::int64_t count = std::ssize(shards);
    const std::int64_t own = count_descents(shards);
    choices += count - 1;
    descents += own;
    // At most (d + 1)^n orders of n shards have d descents or fewer.
    log_odds += std::max(log_orders_of_shards(job, reader, count) - count * std::log(own + 1), 0.0);
  }
  if (choices == 0) return std::nullopt;
  return ShardSequence{10 * descents <= choices, log_odds};
}

void note_few_shards(Anomaly found, double log_odds, const Moment& end) {
  found.kind = "same-shard-order";
  found.sentence += fmt::format(
      " A fair shuffle of so few shards could do that once in {:.0f} tries; run more epochs to "
      "tell.",
      std::exp(log_odds));
  end.note(std::move(found));
}

}  // namespace feedline::conformance
