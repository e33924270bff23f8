// What a user's job gathers from its ranks is what they were given, with or without the filler.

#include "checker/gathered.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "checker/intent.h"

namespace feedline::conformance {
namespace {

/// The fewest results that hold every sample. Equal content may be two samples, or one and filler.
std::int64_t results_due(const Job& job, const Epoch& epoch) {
  const Workload& workload = job.workload;
  if (workload.identity != Identity::kContent || workload.size == 0) return epoch.distinct;
  return owes_each_sample(workload.intent) ? std::min(epoch.rows, workload.size) : epoch.distinct;
}

Ids sorted_copy(Ids ids) {
  std::ranges::sort(ids);
  return ids;
}

Ids sorted_difference(const Ids& these, const Ids& without) {
  Ids rest;
  std::ranges::set_difference(these, without, std::back_inserter(rest));
  return rest;
}

void judge_gather(const Job& job, const Epoch& epoch, const Share& share, const Ids& delivered,
                  const Moment& now) {
  const std::int64_t results = share.gathered_rows.value_or(0);
  const Ids gathered = sorted_copy(share.gathered);
  const Ids lost = gathered.empty() ? Ids() : sorted_difference(epoch.samples, gathered);
  const Ids extra = sorted_difference(gathered, delivered);
  const bool adds_up = results >= results_due(job, epoch) && results <= std::ssize(delivered);
  if (lost.empty() && extra.empty() && adds_up) return;
  std::string what =
      fmt::format("rank {} gathered {} results, where the ranks were given {} samples", share.rank,
                  results, results_due(job, epoch));
  if (!lost.empty()) what += "; it lacks " + job.spell(lost);
  if (!extra.empty()) what += fmt::format("; it has {} more often than they did", job.spell(extra));
  Witness at = share.last;
  at.line = share.gather_line;
  now.report_epoch(at, "gather-mismatch", what, lost.empty() ? extra : lost);
}

class Gathers final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Epoch& epoch = job.epochs[index];
    if (!epoch.whole() || !std::ranges::any_of(epoch.shares, has_gathered)) return;
    Ids delivered;
    for (const Share& share : epoch.shares) {
      delivered.insert(delivered.end(), share.ids.begin(), share.ids.end());
    }
    std::ranges::sort(delivered);
    // A gather may leave every rank but one with nothing.
    const bool any_results = std::ranges::any_of(epoch.shares, has_results);
    for (const Share& share : epoch.shares) {
      if (now.has_reported("gather-mismatch")) return;
      if (any_results ? has_results(share) : has_gathered(share)) {
        judge_gather(job, epoch, share, delivered, now);
      }
    }
  }

 private:
  static bool has_gathered(const Share& share) { return share.gathered_rows.has_value(); }
  static bool has_results(const Share& share) { return share.gathered_rows > 0; }
};

}  // namespace

bool gathered_each_once(const Job& job, const Epoch& epoch) {
  return std::ranges::any_of(epoch.shares, [&](const Share& share) {
    return share.gathered_rows == results_due(job, epoch);
  });
}

std::unique_ptr<Check> check_gathers() { return std::make_unique<EachJob<Gathers>>(); }

}  // namespace feedline::conformance
