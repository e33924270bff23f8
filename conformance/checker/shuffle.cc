// A shuffled order changes from one epoch to the next, and does not follow the ids.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "checker/intent.h"
#include "checker/numbering.h"
#include "checker/odds.h"
#include "checker/shard_order.h"
#include "checker/streams.h"

namespace feedline::conformance {
namespace {

/// kOdds, in standard deviations.
constexpr double kDeviations = 6;

using Orders = std::vector<Ids>;

/// Returns each rank's order. Repeats are left out, as filler would distort the statistics.
Orders orders_of(const Epoch& epoch, const Numbering& numbering) {
  Orders orders;
  orders.reserve(epoch.shares.size());
  for (const Share& share : epoch.shares) {
    if (share.is_replica) continue;
    for (Id& id : orders.emplace_back(share.ids_where(/*repeated=*/false))) id = numbering(id);
  }
  return orders;
}

/// Whether ids keep rising, or keep falling, from one row to the next or to one a few further on,
/// as they do in sorted, strided and worker-interleaved orders. In a shuffle half of them rise.
bool is_patterned(const Orders& orders) {
  constexpr std::size_t kLongestLag = 12;
  for (std::size_t lag = 1; lag <= kLongestLag; ++lag) {
    double pairs = 0;
    double rises = 0;
    for (const Ids& order : orders) {
      if (lag > 1 && 3 * lag > order.size()) continue;
      for (std::size_t row = lag; row < order.size(); ++row, ++pairs) {
        rises += order[row] > order[row - lag] ? 1 : 0;
      }
    }
    if (pairs > 0 && std::max(rises, pairs - rises) >= (lag == 1 ? 0.75 : 0.9) * pairs) return true;
  }
  return false;
}

/// Whether nearly every id comes before the next higher one, as when sorted sources are mixed.
bool interleaves_sorted_runs(const Orders& orders) {
  double pairs = 0;
  double rises = 0;
  for (const Ids& order : orders) {
    Ids rows(order.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](Id row) { return order[row]; });
    for (std::size_t at = 1; at < rows.size(); ++at, ++pairs) rises += rows[at] > rows[at - 1];
  }
  return rises >= 0.85 * pairs;
}

/// Spearman's correlation between id and position within each rank, as a weighted mean over ranks.
struct Correlation {
  explicit Correlation(const Orders& orders) {
    double weight = 0;
    for (const Ids& order : orders) {
      const auto n = static_cast<double>(order.size());
      if (n < 2) continue;
      std::vector<std::pair<Id, double>> rows;
      rows.reserve(order.size());
      for (const Id id : order) rows.emplace_back(id, rows.size());
      std::ranges::sort(rows, {}, &std::pair<Id, double>::first);
      double squares = 0;
      for (double place = 0; const auto& [id, row] : rows) squares += std::pow(row - place++, 2);
      // Under a fair shuffle a rank's correlation has variance 1 / (n - 1), hence the weight.
      value += (n - 1) * (1 - 6 * squares / (n * (n * n - 1)));
      weight += n - 1;
    }
    if (weight > 0) value /= weight;
    deviations = value * std::sqrt(weight);
  }

  double value = 0;
  double deviations = 0;
};

/// If a stream read several files, one after another, returns how many of them its share's first
/// `rows` hold. Their samples may have come just as they are stored, whatever their ids.
std::optional<std::int64_t> count_whole_files(const Stream& stream, std::int64_t rows) {
  const auto& files = stream.share->files;
  if (files.empty()) return std::nullopt;
  std::set<std::int32_t> seen;
  for (std::int32_t current = -1; const std::int32_t row : stream.rows) {
    if (row >= rows || files[row] == current) continue;
    if (!seen.insert(current = files[row]).second) return std::nullopt;
  }
  return seen.size() > 1 ? std::optional(std::ssize(seen)) : std::nullopt;
}

/// The log of how many orders a fair shuffle could have given a share's first `rows`. A user's
/// loader may shuffle only its shards, and only within each worker's part of them.
double log_orders_of(const Job& job, const Numbering& numbering, const Share& share,
                     std::int64_t rows) {
  const std::int64_t samples =
      std::count(share.repeats.begin(), share.repeats.begin() + rows, false);
  if (!job.is_users()) return log_factorial(samples);
  std::int64_t runs = 0;
  double log_orders = 0;
  for (const Stream& stream : streams_of(share, job.workload.workers)) {
    std::int64_t own = 0;
    for (std::int64_t place = 0; place < stream.size() && stream.rows[place] < rows; ++place) {
      own += share.repeats[stream.rows[place]] || stream.continues_at(place, numbering) ? 0 : 1;
    }
    own = std::min(own, count_whole_files(stream, rows).value_or(own));
    runs += own;
    log_orders += log_factorial(own);
  }
  return 2 * runs > samples ? log_factorial(runs) : log_orders;
}

/// If two epochs agree as far as both went, returns the log odds against a fair shuffle doing that.
std::optional<double> log_odds_of_same_order(const Job& job, const Epoch& before,
                                             const Epoch& after) {
  for (const Share& share : after.shares) {
    const Ids& earlier = before.shares[share.rank].ids;
    const auto [ours, theirs] = std::ranges::mismatch(share.ids, earlier);
    if (ours != share.ids.end() && theirs != earlier.end()) return std::nullopt;
  }
  const Numbering numbering(job);
  double log_odds = 0;
  for (const Share& share : after.shares) {
    const auto rows = std::min(std::ssize(share.ids), std::ssize(before.shares[share.rank].ids));
    if (!share.is_replica) log_odds += log_orders_of(job, numbering, share, rows);
  }
  return log_odds;
}

enum class Shuffled : std::uint8_t { kNo, kYes, kUnknown };

/// A user's loader seldom says whether it shuffles, so that may have to be inferred from the order.
Shuffled is_shuffled(const Job& job, const Epoch& epoch) {
  if (job.workload.shuffle) return Shuffled::kYes;
  if (job.workload.identity != Identity::kIds) return Shuffled::kNo;
  const Numbering numbering(job);
  const Orders orders = orders_of(epoch, numbering);
  if (is_patterned(orders) || interleaves_sorted_runs(orders)) return Shuffled::kNo;
  return numbering.shows_stored_order(job, epoch) ? Shuffled::kYes : Shuffled::kUnknown;
}

/// The epoch that the job told its sampler or data set.
std::optional<std::int64_t> told_of(const Epoch& epoch) { return epoch.shares[0].told; }

/// Finds epochs that have one order.
class OrderChanges final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (job.workload.sequential || index == 0 || is_settled_) return;
    const Epoch& before = job.epochs[index - 1];
    const Epoch& after = job.epochs[index];
    if (before.number() == after.number()) return;
    // A job may loop twice in what it calls one epoch, as when it first takes statistics.
    const bool is_new_epoch = told_of(before).value_or(0) != told_of(after).value_or(0);
    const bool was_a_preview = !told_of(before) && told_of(after) == 0;
    if (job.workload.identity == Identity::kIds && !was_a_preview) {
      shards_.judge_epoch(job, index, now);
    }
    const auto more = log_odds_of_same_order(job, before, after);
    heeds_epochs_ |= is_new_epoch && !more;
    log_odds_ = more ? log_odds_ + *more : 0;
    if (log_odds_ < std::log(kOdds) || (found_ && !is_new_epoch && !was_a_preview_)) return;
    log_odds_ = 0;
    shuffled_ = is_shuffled(job, before.rows > after.rows ? before : after);
    is_settled_ = is_new_epoch || shuffled_ == Shuffled::kNo;
    was_a_preview_ = was_a_preview;
    if (shuffled_ != Shuffled::kNo) found_ = describe(job, before, after, now);
  }

  void finish(const Job& job, const Moment& end) override {
    if (found_ && shuffled_ == Shuffled::kUnknown) {
      note("These ids do not show whether it is meant to shuffle.", *found_, end);
    } else if (found_ && !is_settled_ && (heeds_epochs_ || was_a_preview_)) {
      note("That is right if the job loops twice in one epoch.", *found_, end);
    } else if (found_) {
      return end.report(std::move(*found_));
    }
    shards_.finish(job, end);
  }

 private:
  static Anomaly describe(const Job& job, const Epoch& before, const Epoch& after,
                          const Moment& now) {
    const Share& share = *std::ranges::max_element(after.shares, {}, [](const Share& candidate) {
      return candidate.is_replica ? 0 : std::ranges::count(candidate.repeats, false);
    });
    std::string what =
        fmt::format("each rank gave its samples in the same order as in epoch {}: rank {} gave {}",
                    before.number(), share.rank, job.spell(share.ids));
    if (const auto told = told_of(after); told && told == told_of(before)) {
      what += fmt::format(". The job set epoch {} both times", *told);
    } else if (told && told_of(before).value_or(0) != told) {
      what += fmt::format(". The job set epoch {}, but that did not reach the shuffle", *told);
    }
    return now.draft(job, share.at_step(0), "frozen-shuffle", what, share.ids);
  }

  static void note(std::string_view why, Anomaly found, const Moment& end) {
    found.kind = "same-order";
    found.sentence += fmt::format(" {}", why);
    end.note(std::move(found));
  }

  double log_odds_ = 0;
  bool is_settled_ = false;
  /// Whether the order has changed when the job set another epoch.
  bool heeds_epochs_ = false;
  std::optional<Anomaly> found_;
  // These describe `found_`.
  Shuffled shuffled_ = Shuffled::kUnknown;
  bool was_a_preview_ = false;
  ShardOrder shards_;
};

/// Finds a shuffle whose order follows the ids in every epoch.
class ShuffleStrength final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Workload& workload = job.workload;
    const Epoch& epoch = job.epochs[index];
    if (is_strong_ || workload.sequential || workload.identity == Identity::kContent) return;
    // Heavy samples and oversampled sources are the first to come.
    if (!epoch.whole() || epoch.rows == 0 || draws_freely(workload.intent)) return;
    const Correlation found(orders_of(epoch, Numbering(job)));
    is_strong_ = found.value < 0.5 || found.deviations < kDeviations ||
                 is_shuffled(job, epoch) != Shuffled::kYes;
    if (is_strong_) return;
    if (job.is_users()) shards_.add(job, epoch);
    if (weak_) return;
    const Share& share = epoch.shares[0];
    weak_ = now.draft(job, share.at_step(0), "weak-shuffle",
                      fmt::format("id and position had a rank correlation of {:.2f}, where a "
                                  "shuffle has about 0: rank 0 gave {}",
                                  found.value, job.spell(share.ids)),
                      share.ids);
  }

  void finish(const Job& /*job*/, const Moment& end) override {
    if (weak_ && !is_strong_) shards_.finish(std::move(*weak_), end);
  }

 private:
  /// Whether any epoch has shown that the shuffle is not weak, or that there is none.
  bool is_strong_ = false;
  ShardAscent shards_;
  std::optional<Anomaly> weak_;
};

}  // namespace

std::unique_ptr<Check> check_shuffle() {
  return std::make_unique<AllOf>(std::make_unique<EachJob<OrderChanges>>(),
                                 std::make_unique<EachJob<ShuffleStrength>>(), check_generators(),
                                 check_frequencies(), check_use());
}

}  // namespace feedline::conformance
