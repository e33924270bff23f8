// Every rank takes as many steps as the others and as it announced, and none of them is empty.
// Every epoch ends and, under default arguments, has as many steps as the first.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "checker/intent.h"
#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

/// Whether `taken` is `length` times the number of workers, give or take less than a `step` each.
bool is_once_for_each_worker(const Job& job, std::int64_t taken, std::int64_t length,
                             std::int64_t step) {
  const double workers = job.workload.workers;
  return workers > 1 && std::abs(taken - workers * length) < workers * step;
}

std::string blame_workers(const Job& job) {
  return fmt::format(": each of its {} workers applied the length by itself", job.workload.workers);
}

/// The size of the data, or else the number of samples in the epochs that are held.
std::int64_t samples_known(const Job& job) {
  if (job.workload.size > 0) return job.workload.size;
  Ids seen;
  for (const Epoch& epoch : job.held()) {
    Ids merged;
    std::ranges::set_union(seen, epoch.samples, std::back_inserter(merged));
    seen = std::move(merged);
  }
  return std::ssize(seen);
}

class Steps final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    if (has_drafted("stale-iterator")) return;
    if (const Share* share = never_restarted(job, index)) {
      return draft(job, now, share->last, "stale-iterator",
                   fmt::format("rank {} stopped without giving a batch", share->rank));
    }
    judge_evenness(job, job.epochs[index], now);
    for (const Share& share : job.epochs[index].shares) {
      judge_batches(job, share, now);
      judge_end(job, share, now);
      judge_fixed_length(job, job.epochs[index], share, now);
      judge_length(job, share, now);
      if (job.workload.defaults && !job.is_users()) judge_constancy(job, share, now);
    }
  }

  /// Waits for the end, since what the partition's check names may explain the steps.
  void finish(const Job& /*job*/, const Moment& end) override {
    for (Anomaly& found : drafts_) {
      if (!is_only_a_symptom(found.kind, end)) end.report(std::move(found));
    }
  }

 private:
  static bool is_only_a_symptom(std::string_view kind, const Moment& end) {
    const auto after = [&](std::initializer_list<const char*> causes) {
      return std::ranges::any_of(causes, [&](auto cause) { return end.has_reported(cause); });
    };
    if (kind == "uneven-epochs") return after({"stale-iterator", "uneven-ranks"});
    // With these faults the length was right and the steps were wrong.
    return kind == "wrong-length" &&
           after({"stale-iterator", "replicated-stream", "double-sharding", "per-worker-tail",
                  "lost-in-flight"});
  }

  bool has_drafted(std::string_view kind) const {
    return std::ranges::find(drafts_, kind, &Anomaly::kind) != drafts_.end();
  }

  void draft(const Job& job, const Moment& now, const Witness& where, std::string_view kind,
             std::string_view what) {
    if (!has_drafted(kind)) drafts_.push_back(now.draft(job, where, kind, what));
  }

  void judge_evenness(const Job& job, const Epoch& epoch, const Moment& now) {
    const auto steps = [](const Share& share) { return share.steps.size(); };
    const Share& longest = *std::ranges::max_element(epoch.shares, {}, steps);
    for (const Share& share : epoch.shares) {
      if (!share.stopped || share.resumed || steps(share) == steps(longest)) continue;
      return draft(
          job, now, share.last, "uneven-ranks",
          fmt::format("rank {} stopped after {}, and rank {} took {}", share.rank,
                      spell_count(std::ssize(share.steps), "step"), longest.rank, steps(longest)));
    }
  }

  void judge_batches(const Job& job, const Share& share, const Moment& now) {
    const auto empty = std::ranges::find(share.steps, 0, &Share::Step::rows);
    if (empty == share.steps.end()) return;
    const std::int64_t step = empty - share.steps.begin();
    draft(job, now, share.at_step(step), "empty-batch",
          fmt::format("rank {} gave a batch with no rows at step {}", share.rank, step));
  }

  void judge_length(const Job& job, const Share& share, const Moment& now) {
    const std::int64_t steps = std::ssize(share.steps);
    const std::int64_t length = share.length.value_or(steps);
    if (share.resumed || steps == length || (steps < length && !share.stopped)) return;
    const bool by_workers = job.is_users() && is_once_for_each_worker(job, steps, length, 1);
    draft(job, now, share.last, "wrong-length",
          fmt::format("rank {} gave its length as {} steps, and took {}{}", share.rank, length,
                      steps, by_workers ? blame_workers(job) : ""));
  }

  void judge_fixed_length(const Job& job, const Epoch& epoch, const Share& share,
                          const Moment& now) {
    const Intent& intent = job.workload.intent;
    if (!has_fixed_length(intent) || share.resumed || share.steps.empty()) return;
    const bool in_steps = intent.epoch_steps > 0;
    const std::int64_t meant = in_steps ? intent.epoch_steps : intent.epoch_samples;
    const std::int64_t step = in_steps ? 1 : epoch.widest_step;
    std::int64_t taken = 0;
    for (const Share::Step& each : share.steps) taken += in_steps ? 1 : each.rows;
    // A length in samples may be rounded to whole batches.
    if (std::abs(taken - meant) < step || (taken < meant && !share.stopped)) return;
    const bool by_workers = is_once_for_each_worker(job, taken, meant, step);
    const std::string what =
        fmt::format("rank {} gave {} {}, where an epoch was to have {}{}", share.rank, taken,
                    in_steps ? "steps" : "rows", meant, by_workers ? blame_workers(job) : "");
    // A script that knows of this divides the length by the workers, which leaves a part of the
    // data.
    const double rows =
        static_cast<double>(meant) * job.groups() * (in_steps ? epoch.widest_step : 1);
    if (by_workers && !is_divided_) {
      is_divided_ = share.length != meant && rows < 0.9 * samples_known(job);
    }
    if (by_workers && is_divided_.value_or(false)) {
      return now.note_epoch(share.last, "wrong-length",
                            what + ". That is right if it was divided by their number");
    }
    draft(job, now, share.last, "wrong-length", what);
  }

  void judge_end(const Job& job, const Share& share, const Moment& now) {
    const std::int64_t steps = std::ssize(share.steps);
    if (job.is_users() || share.stopped || steps <= job.workload.size) return;
    draft(job, now, share.last, "endless-epoch",
          fmt::format("rank {} had not stopped after {} steps, with only {} samples to give",
                      share.rank, steps, job.workload.size));
  }

  void judge_constancy(const Job& job, const Share& share, const Moment& now) {
    const Share& first = job.epochs[0].shares[share.rank];
    if (!first.stopped || !share.stopped || share.steps.size() == first.steps.size()) return;
    draft(job, now, share.last, "uneven-epochs",
          fmt::format("rank {} took {} steps, where it took {} in epoch {}", share.rank,
                      share.steps.size(), first.steps.size(), first.last.epoch));
  }

  /// Whether a fixed length seems to have been divided among the workers on purpose.
  std::optional<bool> is_divided_;
  /// The first of each kind.
  std::vector<Anomaly> drafts_;
};

}  // namespace

std::unique_ptr<Check> check_steps() { return std::make_unique<EachJob<Steps>>(); }

}  // namespace feedline::conformance
