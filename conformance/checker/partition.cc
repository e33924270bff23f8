// The ranks together give each sample once per epoch, apart from a dropped tail. Most faults both
// repeat and lose samples, so this looks at the pattern and names one cause for the whole job.

#include <fmt/format.h>

#include <algorithm>

#include "checker/diagnosis.h"

namespace feedline::conformance {
namespace {

/// Returns how many samples an epoch should have: the declared size, or else the largest epoch's.
std::int64_t size_of(const Job& job) {
  if (job.workload.skip_bad && job.workload.mishap == Mishap::kUnreadable)
    return job.workload.size - 1;
  std::int64_t largest = 0;
  for (const Epoch& epoch : job.epochs) {
    if (epoch.whole()) largest = std::max(largest, std::ssize(epoch.samples));
  }
  return job.workload.size > 0 ? job.workload.size : largest;
}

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

void judge_partition(const Job& job, const Moment& end) {
  const std::int64_t size = size_of(job);
  std::optional<Finding> worst;
  std::size_t worst_index = 0;
  for (std::size_t index = 0; index < job.epochs.size(); ++index) {
    auto found = Diagnosis(job, index, size).find();
    if (!found) found = find_short_batches(job, job.epochs[index]);
    if (found && (!worst || found->cause < worst->cause)) {
      worst = std::move(found);
      worst_index = index;
    }
  }
  if (!worst) return;
  if (worst->is_loss) Diagnosis(job, worst_index, size).name_missing(*worst);
  end.report_epoch(worst->at, name_of(worst->cause), worst->what, worst->ids);
}

}  // namespace

std::unique_ptr<Check> check_partition() { return std::make_unique<EachJob<judge_partition>>(); }

}  // namespace feedline::conformance
