// What all ranks together give at each step: the same on any number of ranks, and true to the
// samples' weights or to the sources' shares.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "checker/check.h"
#include "checker/delivery.h"

namespace feedline::conformance {
namespace {

/// The rows of one step over all ranks, sorted: each is a sample and its draws.
struct GlobalBatch {
  Ids ids() const {
    Ids ids;
    for (const auto& [id, draws] : rows) ids.push_back(id);
    return ids;
  }

  std::vector<std::pair<Id, std::vector<std::int64_t>>> rows;
  Witness at;
};

/// A job's steps, by epoch and then by step.
struct JobSteps {
  Workload workload;
  std::map<std::int64_t, std::map<std::int64_t, GlobalBatch>> epochs;
};

/// By their number of ranks.
using Jobs = std::map<int, JobSteps>;

/// Waits for the end, since the ranks take their turns one after another.
template <void (*kJudge)(const Jobs&, const Moment&)>
class OfGlobalBatches final : public Check {
 public:
  void observe(const Moment& now) override {
    if (now.is(Call::kOpen)) jobs_[now.workload.ranks].workload = now.workload;
    // errors.cc reports it, and the steps that it cut short prove nothing.
    has_failed_ |= now.reply.outcome == Outcome::kError;
    if (now.call == Call::kEnd && !has_failed_) kJudge(jobs_, now);
    if (!now.is(Call::kNext)) return;
    GlobalBatch& batch = jobs_[now.workload.ranks].epochs[now.at.epoch][now.at.step];
    const Delivery given(now.reply);
    for (std::size_t row = 0; row < given.ids.size(); ++row) {
      batch.rows.emplace_back(given.ids[row], row < given.draws.size() ? given.draws[row] : Ids());
    }
    std::ranges::sort(batch.rows);
    batch.at = now.at;
  }

 private:
  Jobs jobs_;
  bool has_failed_ = false;
};

void judge_invariance(const Jobs& jobs, const Moment& end) {
  for (const auto& [ranks, job] : jobs) {
    auto first = jobs.begin()->second.epochs;
    for (const auto& [epoch, steps] : job.epochs) {
      for (const auto& [step, batch] : steps) {
        const GlobalBatch& due = first[epoch][step];
        if (batch.rows == due.rows) continue;
        const std::string what =
            batch.ids() == due.ids()
                ? fmt::format("the same samples with other random draws than {}",
                              jobs.begin()->first)
                : fmt::format("{}, where {} gave {}", spell(batch.ids()), jobs.begin()->first,
                              spell(due.ids()));
        return end.report_epoch(batch.at, "rank-dependent",
                                fmt::format("at step {}, {} ranks gave {}", step, ranks, what),
                                batch.ids());
      }
    }
  }
}

/// Over many epochs, remainders that rotate stay well within this of their sum.
constexpr double kMostDrift = 3;

void judge_weights(const Jobs& jobs, const Moment& end) {
  for (const auto& [ranks, job] : jobs) {
    const std::vector<double>& weights = job.workload.weights;
    const double scale = std::ssize(weights) / std::reduce(weights.begin(), weights.end());
    std::vector<double> surplus(weights.size());
    for (const auto& [epoch, steps] : job.epochs) {
      end.budget.spend(std::ssize(weights), "weights");
      std::map<Id, std::int64_t> counts;
      for (const auto& [step, batch] : steps) {
        for (const Id id : batch.ids()) ++counts[id];
      }
      for (Id id = 0; id < std::ssize(weights); ++id) {
        const double due = weights[id] * scale;
        surplus[id] += counts[id] - due;
        const bool is_rounded = std::abs(counts[id] - due) < 1 - 1e-9;
        if (is_rounded && std::abs(surplus[id]) <= kMostDrift) continue;
        const std::string what =
            is_rounded ? fmt::format(
                             "had drifted by {:+.1f} from its due, as the same samples "
                             "are rounded up in every epoch",
                             surplus[id])
                       : fmt::format("came {}, where its weight asks for {:.2f}",
                                     spell_count(counts[id], "time"), due);
        return end.report_epoch(steps.rbegin()->second.at, "wrong-frequency",
                                fmt::format("sample {} {}", id, what), {id});
      }
    }
  }
}

/// Follows one source of a mixture from step to step.
class MixedSource {
 public:
  MixedSource(const Workload& workload, std::size_t index)
      : index_(index),
        first_(std::reduce(workload.source_sizes.begin(), workload.source_sizes.begin() + index)),
        size_(workload.source_sizes[index]),
        share_(workload.source_weights[index] /
               std::reduce(workload.source_weights.begin(), workload.source_weights.end())),
        allowance_(std::max<double>(std::ssize(workload.source_sizes) - 1, 1)) {}

  void start_epoch() { rows_ = own_rows_ = 0; }

  void judge(const GlobalBatch& batch, const Moment& end) {
    rows_ += std::ssize(batch.rows);
    Ids own = batch.ids();
    std::erase_if(own, [&](Id id) { return id < first_ || id - first_ >= size_; });
    for (const Id id : own) ++copies_[id];
    own_rows_ += std::ssize(own);
    ever_ += std::ssize(own);
    if (std::abs(own_rows_ - share_ * rows_) > allowance_) {
      end.report_epoch(batch.at, "wrong-frequency",
                       fmt::format("source {} had given {} of the first {} rows, where its share "
                                   "is {:.1f}",
                                   index_, own_rows_, rows_, share_ * rows_));
    }
    const std::int64_t passes = (ever_ - 1) / size_ + 1;
    const auto early = std::ranges::find_if(own, [&](Id id) { return copies_[id] > passes; });
    if (early == own.end()) return;
    end.report_epoch(
        batch.at, "epoch-bleed",
        fmt::format("sample {} had come {}, though source {} had given only {} rows "
                    "of its {} samples",
                    *early, spell_count(copies_[*early], "time"), index_, ever_, size_),
        {*early});
  }

 private:
  std::size_t index_;
  Id first_;
  std::int64_t size_;
  double share_;
  double allowance_;
  /// The epoch's rows so far, and this source's among them.
  std::int64_t rows_ = 0;
  std::int64_t own_rows_ = 0;
  /// Its rows in all epochs, and how many of those each sample has.
  std::int64_t ever_ = 0;
  std::map<Id, std::int64_t> copies_;
};

void judge_mixture(const Jobs& jobs, const Moment& end) {
  for (const auto& [ranks, job] : jobs) {
    for (std::size_t index = 0; index < job.workload.source_sizes.size(); ++index) {
      MixedSource source(job.workload, index);
      for (const auto& [epoch, steps] : job.epochs) {
        source.start_epoch();
        for (const auto& [step, batch] : steps) source.judge(batch, end);
      }
    }
  }
}

}  // namespace

std::unique_ptr<Check> check_global_batches() {
  return std::make_unique<OfGlobalBatches<judge_invariance>>();
}
std::unique_ptr<Check> check_weights() {
  return std::make_unique<OfGlobalBatches<judge_weights>>();
}
std::unique_ptr<Check> check_mixture() {
  return std::make_unique<OfGlobalBatches<judge_mixture>>();
}

}  // namespace feedline::conformance
