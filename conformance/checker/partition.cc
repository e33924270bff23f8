// The ranks together give each sample once per epoch, apart from a dropped tail. Most faults both
// repeat and lose samples, so this looks at the pattern and names one cause for the whole job.

#include <fmt/format.h>

#include <algorithm>

#include "checker/diagnosis.h"
#include "checker/gathered.h"
#include "checker/intent.h"

namespace feedline::conformance {
namespace {

/// Whether the short steps are only the last two, because the rank split its last rows in order to
/// take as many steps as the rank with the longest share.
bool shares_last_rows(const Job& job, const Share& share,
                      const std::vector<std::int64_t>& short_ones) {
  const std::int64_t steps = std::ssize(share.steps);
  const std::int64_t longest = (job.workload.size + job.ranks() - 1) / job.ranks();
  const std::int64_t batch = job.workload.batch_size;
  return short_ones[0] + 2 == steps && (steps - 1) * batch < longest &&
         share.steps[steps - 2].rows + share.steps.back().rows <= batch;
}

/// Finds a rank whose workers each made a short last batch. It needs a scenario's known batch size.
std::optional<Finding> find_short_batches(const Job& job, const Epoch& epoch) {
  const Workload& workload = job.workload;
  if (workload.identity != Identity::kCounted || workload.uneven) return std::nullopt;
  for (const Share& share : epoch.shares) {
    std::vector<std::int64_t> steps;
    for (std::int64_t step = 0; step < std::ssize(share.steps); ++step) {
      const std::int64_t rows = share.steps[step].rows;
      if (rows > 0 && rows < workload.batch_size) steps.push_back(step);
    }
    if (steps.size() < 2 || shares_last_rows(job, share, steps)) continue;
    return Finding{Cause::kWorkerTails,
                   fmt::format("rank {} gave fewer than {} rows at each of steps {}", share.rank,
                               workload.batch_size, spell(steps)),
                   share.at_step(steps[0])};
  }
  return std::nullopt;
}

/// Notes padding that does no harm, and returns whether it did.
bool excuse_padding(const Job& job, const Epoch& epoch, const Finding& padding, const Moment& now) {
  const bool dropped = gathered_each_once(job, epoch);
  if (!dropped && (!job.workload.stock_padding || job.workload.sequential)) return false;
  now.note_epoch(padding.at, name_of(Cause::kPadding),
                 padding.what + (dropped ? ". The job's gather dropped it"
                                         : ". The sampler documents this, and it is harmless in "
                                           "training, but would skew a metric"),
                 padding.ids);
  return true;
}

/// A dropped tail is meant in training, where it differs in each epoch, but not in an evaluation.
void note_dropped_tail(const Job& job, const Epoch& epoch, const Moment& now) {
  const Workload& workload = job.workload;
  if (!workload.sequential || workload.policy != Policy::kDrop || !epoch.whole()) return;
  if (epoch.rows >= workload.size || !owes_each_sample(workload.intent)) return;
  now.note_epoch(epoch.last, name_of(Cause::kDroppedTail),
                 fmt::format("drop_last left out {} of the data's {} samples. The loader evaluates "
                             "or does not shuffle, so they never count",
                             workload.size - epoch.rows, workload.size));
}

class Partition final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Diagnosis diagnosis(job, index, size_of(job));
    auto found = diagnosis.find();
    if (!found) found = find_short_batches(job, job.epochs[index]);
    if (!found) note_dropped_tail(job, job.epochs[index], now);
    if (!found || (worst_ && found->cause >= worst_cause_)) return;
    if (found->cause == Cause::kPadding && excuse_padding(job, job.epochs[index], *found, now)) {
      return;
    }
    if (found->is_loss) diagnosis.name_missing(*found);
    found->what += diagnosis.hint(*found);
    worst_cause_ = found->cause;
    worst_ = now.draft(job, found->at, name_of(found->cause), found->what, found->ids);
  }

  void finish(const Job& job, const Moment& end) override {
    if (worst_) return end.report(std::move(*worst_));
    if (job.workload.size > 0 || !owes_each_sample(job.workload.intent)) return;
    // Only a much later epoch may have shown how many samples there are.
    for (const Epoch& epoch : std::span(job.epochs).first(job.first_held)) {
      const std::int64_t tail = job.groups() * std::max(epoch.widest_step, epoch.fullest_step);
      if (!epoch.whole() || largest_ - epoch.rows < tail) continue;
      if (epoch.rows >= largest_) continue;
      return end.report_epoch(
          epoch.last, name_of(Cause::kLost),
          fmt::format("only {} samples came, of another epoch's {}", epoch.rows, largest_));
    }
  }

 private:
  /// How many samples an epoch should have: the declared size, or else the largest epoch's so far.
  std::int64_t size_of(const Job& job) {
    if (job.workload.skip_bad && job.workload.mishap == Mishap::kUnreadable)
      return job.workload.size - 1;
    for (; measured_ < job.epochs.size(); ++measured_) {
      const Epoch& epoch = job.epochs[measured_];
      if (epoch.whole()) largest_ = std::max(largest_, epoch.distinct);
    }
    return job.workload.size > 0 ? job.workload.size : largest_;
  }

  std::size_t measured_ = 0;
  std::int64_t largest_ = 0;
  std::optional<Anomaly> worst_;
  Cause worst_cause_{};
};

}  // namespace

std::unique_ptr<Check> check_partition() {
  return std::make_unique<AllOf>(std::make_unique<EachJob<Partition>>(), check_replicas(),
                                 check_sampling(), check_packing(), check_gathers(),
                                 check_identification());
}

}  // namespace feedline::conformance
