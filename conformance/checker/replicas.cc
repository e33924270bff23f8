// The ranks of a model-parallel group get equal batches. The other checks see one rank of each.

#include <fmt/format.h>

#include <algorithm>

#include "checker/intent.h"
#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

Ids batch_at(const Share& share, const Ids& column, std::size_t step) {
  if (column.empty()) return {};
  return {column.begin() + (step == 0 ? 0 : share.steps[step - 1].end),
          column.begin() + share.steps[step].end};
}

void judge_replica(const Job& job, const Share& leader, const Share& replica, const Moment& now) {
  const bool has_content = !leader.content.empty() && !replica.content.empty();
  for (std::size_t step = 0; step < std::min(leader.steps.size(), replica.steps.size()); ++step) {
    const Ids due = batch_at(leader, leader.ids, step);
    const Ids given = batch_at(replica, replica.ids, step);
    const bool differs = has_content && batch_at(leader, leader.content, step) !=
                                            batch_at(replica, replica.content, step);
    if (given == due && !differs) continue;
    return now.report_epoch(
        replica.at_step(step), "replica-mismatch",
        fmt::format("rank {} gave {} at step {}, where rank {} of its group gave {}", replica.rank,
                    job.spell(given), step, leader.rank,
                    given == due ? "those samples with other content" : job.spell(due)),
        given);
  }
}

class Replicas final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Intent& intent = job.workload.intent;
    if (intent.replicas == 1) return;
    if (job.ranks() % (intent.replicas * intent.replica_stride) != 0) {
      return now.leave_unjudged(
          fmt::format("{} ranks do not make whole groups of {} replicas. Give --replicas a number "
                      "that divides the number of ranks.",
                      job.ranks(), intent.replicas));
    }
    const std::vector<Share>& shares = job.epochs[index].shares;
    for (const Share& share : shares) {
      if (share.is_replica) judge_replica(job, shares[leader_of(share.rank, intent)], share, now);
    }
  }
};

}  // namespace

std::unique_ptr<Check> check_replicas() { return std::make_unique<EachJob<Replicas>>(); }

}  // namespace feedline::conformance
