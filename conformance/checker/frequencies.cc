// Samples that are drawn by weights come about as often as those say.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "checker/numbering.h"
#include "checker/odds.h"
#include "checker/streams.h"

namespace feedline::conformance {
namespace {

/// The runs of ids whose frequencies are compared. In a mixture these are its sources, which show
/// as runs of equal weights, since a source may give its own samples in any order or only in part.
struct Cells {
  explicit Cells(const Intent& intent) {
    for (std::size_t index = 0; index < intent.weights.size(); ++index) {
      if (index == 0 || !intent.mixture || intent.weights[index] != intent.weights[index - 1]) {
        weights.push_back(0);
        starts.push_back(starts.back());
      }
      weights.back() += intent.weights[index];
      constexpr Id kLastId = Id{1} << 62;
      starts.back() = std::min(starts.back() + intent.bucket, kLastId);
    }
    counts.resize(weights.size());
  }

  std::optional<std::size_t> of(Id id) const {
    if (id < 0 || id >= starts.back()) return std::nullopt;
    return std::ranges::upper_bound(starts, id) - starts.begin() - 1;
  }

  /// Names the ids from one cell to another.
  std::string spell(std::int64_t first, std::int64_t last) const {
    const Id most = starts[last + 1] - 1;
    return starts[first] == most ? fmt::format("sample {}", most)
                                 : fmt::format("samples {} to {}", starts[first], most);
  }

  /// Each cell's first id, and then the end of the last.
  Ids starts{0};
  std::vector<double> weights;
  /// The rows that each has had.
  std::vector<std::int64_t> counts;
};

/// Some of the cells, with the parts of the rows that they have and that they should have.
struct Portion {
  /// By Chernoff's bound, n fair draws stray this far to one side at most exp(-n * divergence).
  double divergence() const {
    const auto term = [](double found, double due) {
      constexpr double kLeast = 1e-300;
      return found <= 0 ? 0 : found * std::log(found / std::max(due, kLeast));
    };
    return term(seen, meant) + term(1 - seen, 1 - meant + kRounding);
  }

  static constexpr double kRounding = 1e-9;
  double seen = 0;
  double meant = 0;
};

/// Tries each cell, the cells up to each, and those heavier than each weight. Returns what is wrong
/// with the one that is furthest off, if `draws` independent ones would hardly ever do that.
std::optional<std::string> misfit(const Cells& cells, double draws, double tries) {
  const std::vector<double>& weights = cells.weights;
  const double rows = std::reduce(cells.counts.begin(), cells.counts.end(), 0.0);
  const double total = std::reduce(weights.begin(), weights.end());
  if (rows == 0 || total == 0 || !std::isfinite(total)) return std::nullopt;
  const auto add = [&](Portion portion, std::int64_t cell) {
    return Portion{portion.seen + cells.counts[cell] / rows, portion.meant + weights[cell] / total};
  };
  const std::int64_t count = std::ssize(weights);
  // There are three kinds of portion, and each can stray to two sides.
  double worst = std::log(kOdds * tries * 2 * 3 * count) / draws;
  std::optional<std::string> found;
  const auto consider = [&](Portion portion, const auto& name) {
    if (portion.divergence() <= worst) return;
    worst = portion.divergence();
    found = fmt::format("{} made up {:.3g}% of {:.0f} rows, where the weights give {:.3g}%", name(),
                        100 * portion.seen, rows, 100 * portion.meant);
  };

  Portion so_far;
  for (std::int64_t cell = 0; cell < count; ++cell) {
    consider(add({}, cell), [&] { return cells.spell(cell, cell); });
    so_far = add(so_far, cell);
    consider(so_far, [&] { return cells.spell(0, cell); });
  }
  Ids by_weight(count);
  std::iota(by_weight.begin(), by_weight.end(), 0);
  std::ranges::stable_sort(by_weight, std::greater(), [&](Id cell) { return weights[cell]; });
  so_far = {};
  for (std::int64_t place = 0; place + 1 < count; ++place) {
    const double weight = weights[by_weight[place]];
    so_far = add(so_far, by_weight[place]);
    if (weight == weights[by_weight[place + 1]]) continue;
    consider(so_far, [&] { return fmt::format("the samples of weight {:.3g} or more", weight); });
  }
  return found;
}

/// Ranks, workers and epochs may rightly share one sequence of sources, so only one stream's
/// choices are independent. If no batch mixes sources, each batch is one choice.
double choices_of_source(const Job& job, const Epoch& epoch, const Cells& cells,
                         const Numbering& numbering) {
  const std::vector<Stream> streams = streams_of(epoch, job.workload.workers);
  const Stream& longest = *std::ranges::max_element(streams, {}, &Stream::size);
  const auto step = [&](std::int64_t at) { return longest.share->step_of(longest.rows[at]); };
  const auto source = [&](std::int64_t at) { return cells.of(numbering(longest.id(at))); };
  std::int64_t batches = 1;
  for (std::int64_t place = 1; place < longest.size(); ++place) {
    if (step(place) != step(place - 1)) {
      ++batches;
    } else if (source(place) != source(place - 1)) {
      return longest.size();
    }
  }
  return batches;
}

class Frequencies final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Workload& workload = job.workload;
    const Epoch& epoch = job.epochs[index];
    if (workload.intent.weights.empty() || is_settled_ || epoch.rows == 0) return;
    if (!cells_) cells_.emplace(workload.intent);
    if (workload.intent.mixture && std::ssize(cells_->counts) > epoch.rows) return;
    if (workload.intent.mixture) std::ranges::fill(cells_->counts, 0);
    if (!numbering_ || numbered_ != job.keys.size()) numbering_.emplace(job);
    numbered_ = job.keys.size();
    last_ = epoch.last;
    if (!count(job, epoch, *numbering_, *cells_)) {
      is_settled_ = true;
      return now.mention_gap(
          "Frequencies were not compared with the weights, as the ids do not count the weighted "
          "samples from 0.");
    }
    if (const Id weighted = cells_->starts.back(); weighted < workload.size) {
      accuse(
          fmt::format("only the first {} of the {} samples have a weight, so the others never "
                      "come",
                      weighted, workload.size));
    } else if (workload.intent.mixture) {
      compare(*cells_, choices_of_source(job, epoch, *cells_, *numbering_), "");
    } else if (draws_ > 0 && draws_ >= 2 * draws_compared_) {
      // Short epochs must not each cost a pass over all the weights.
      compare(*cells_, draws_compared_ = draws_, looks_ > 0 ? kPooled : "");
    }
    // An evaluation may repeat its draws on purpose.
    is_settled_ |= workload.sequential;
  }

  /// Waits for the end, since draws that copy each other are not as many as they seem.
  void finish(const Job& job, const Moment& end) override {
    if (cells_ && !is_settled_ && !job.workload.intent.mixture && draws_ > draws_compared_) {
      compare(*cells_, draws_, kPooled);
    }
    if (!found_ || end.has_reported("frozen-shuffle") || end.has_reported("replicated-stream")) {
      return;
    }
    end.report_epoch(last_, "wrong-frequency", *found_);
  }

 private:
  static constexpr std::string_view kPooled = ", counting the earlier epochs too";

  void accuse(std::string what) {
    found_ = std::move(what);
    is_settled_ = true;
  }

  void compare(const Cells& cells, double draws, std::string_view ending) {
    // Each look gives chance another try, and 1 / (n * (n + 1)) adds up to 1.
    ++looks_;
    if (auto what = misfit(cells, draws, looks_ * (looks_ + 1))) accuse(what->append(ending));
  }

  /// Returns false if a sample has no weight.
  bool count(const Job& job, const Epoch& epoch, const Numbering& numbering, Cells& cells) {
    if (!numbering.is_given()) return false;
    for (const Share& share : epoch.shares) {
      // A last step that is padded holds earlier draws again.
      const std::int64_t steps = std::ssize(share.steps) - (job.workload.stock_padding ? 1 : 0);
      if (share.is_replica || steps <= 0) continue;
      for (const Id id : std::span(share.ids).first(share.steps[steps - 1].end)) {
        const auto cell = cells.of(numbering(id));
        if (!cell) return false;
        ++cells.counts[*cell];
        ++draws_;
      }
    }
    return true;
  }

  bool is_settled_ = false;
  /// Counts all epochs so far, or for a mixture the latest.
  std::optional<Cells> cells_;
  double draws_ = 0;
  double draws_compared_ = 0;
  double looks_ = 0;
  Witness last_;
  std::optional<std::string> found_;
  std::optional<Numbering> numbering_;
  /// The number of keys that `numbering_` knows.
  std::size_t numbered_ = 0;
};

}  // namespace

std::unique_ptr<Check> check_frequencies() { return std::make_unique<EachJob<Frequencies>>(); }

}  // namespace feedline::conformance
