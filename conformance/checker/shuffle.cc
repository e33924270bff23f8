// A shuffled order changes from one epoch to the next, and does not follow the ids.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

/// A fair shuffle is falsely reported about once in this many comparisons.
constexpr double kOdds = 4e8;
/// The same odds, in standard deviations.
constexpr double kDeviations = 6;

using Orders = std::vector<Ids>;

/// Returns each rank's order. Repeats are left out, as filler would distort the statistics.
Orders orders_of(const Epoch& epoch) {
  Orders orders;
  orders.reserve(epoch.shares.size());
  for (const Share& share : epoch.shares) orders.push_back(share.ids_where(/*repeated=*/false));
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

/// If two epochs agree as far as both went, returns the log odds against a fair shuffle doing that.
std::optional<double> log_odds_of_same_order(const Epoch& before, const Epoch& after) {
  double log_odds = 0;
  for (const Share& share : after.shares) {
    const Share& earlier = before.shares[share.rank];
    const std::int64_t rows = std::min(std::ssize(share.ids), std::ssize(earlier.ids));
    if (!std::equal(share.ids.begin(), share.ids.begin() + rows, earlier.ids.begin())) return {};
    const auto fresh = std::count(share.repeats.begin(), share.repeats.begin() + rows, false);
    for (std::int64_t choices = 2; choices <= fresh; ++choices) log_odds += std::log(choices);
  }
  return log_odds;
}

/// A user's loader seldom says whether it shuffles, so that may have to be inferred from the order.
bool is_shuffled(const Job& job, const Epoch& epoch) {
  return job.workload.shuffle ||
         (job.workload.identity == Identity::kIds && !is_patterned(orders_of(epoch)));
}

class Shuffle final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (index > 0 && !change_is_settled_) judge_change(job, index, now);
    if (!is_strong_) judge_strength(job, job.epochs[index], now);
  }

  void finish(const Job& /*job*/, const Moment& end) override {
    if (frozen_) end.report(std::move(*frozen_));
    if (weak_ && !is_strong_) end.report(std::move(*weak_));
  }

 private:
  void judge_change(const Job& job, std::size_t index, const Moment& now) {
    const Epoch& before = job.epochs[index - 1];
    const Epoch& after = job.epochs[index];
    if (before.number() == after.number()) return;
    const auto more = log_odds_of_same_order(before, after);
    log_odds_ = more ? log_odds_ + *more : 0;
    if (log_odds_ < std::log(kOdds)) return;
    change_is_settled_ = true;
    if (!is_shuffled(job, before.rows > after.rows ? before : after)) return;
    const Share& share = *std::ranges::max_element(after.shares, {}, [](const Share& candidate) {
      return std::ranges::count(candidate.repeats, false);
    });
    frozen_ = now.draft(
        job, share.at_step(0), "frozen-shuffle",
        fmt::format("each rank gave its samples in the same order as in epoch {}: rank {} gave {}",
                    before.number(), share.rank, job.spell(share.ids)),
        share.ids);
  }

  void judge_strength(const Job& job, const Epoch& epoch, const Moment& now) {
    if (job.workload.identity == Identity::kContent || !epoch.whole() || epoch.rows == 0) return;
    // A few files in a random order can correlate by chance, but not in every epoch.
    const Correlation found(orders_of(epoch));
    is_strong_ = found.value < 0.5 || found.deviations < kDeviations || !is_shuffled(job, epoch);
    if (is_strong_ || weak_) return;
    const Share& share = epoch.shares[0];
    weak_ = now.draft(job, share.at_step(0), "weak-shuffle",
                      fmt::format("id and position had a rank correlation of {:.2f}, where a "
                                  "shuffle has about 0: rank 0 gave {}",
                                  found.value, job.spell(share.ids)),
                      share.ids);
  }

  double log_odds_ = 0;
  bool change_is_settled_ = false;
  std::optional<Anomaly> frozen_;
  /// Whether any epoch has shown that the shuffle is not weak, or that there is none.
  bool is_strong_ = false;
  std::optional<Anomaly> weak_;
};

}  // namespace

std::unique_ptr<Check> check_shuffle() { return std::make_unique<EachJob<Shuffle>>(); }

}  // namespace feedline::conformance
