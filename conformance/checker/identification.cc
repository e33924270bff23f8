// Rows that are known only by their content prove coverage only if a sample's content is constant.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "checker/diagnosis.h"
#include "checker/intent.h"

namespace feedline::conformance {
namespace {

/// The most samples that a whole epoch may have left out as a tail, to come in another.
std::int64_t tail_of(const Job& job, const Epoch& epoch) {
  if (job.workload.size > 0) return std::max<std::int64_t>(job.workload.size - epoch.distinct, 0);
  const bool has_short_step = std::ranges::any_of(epoch.shares, [&](const Share& share) {
    return !share.steps.empty() && share.steps.back().rows < epoch.widest_step;
  });
  const std::int64_t workers = std::max(job.workload.workers, 1);
  return job.groups() * workers * (has_short_step ? 1 : epoch.widest_step) - 1;
}

/// Whether the smaller epoch's rows are in the larger, but for those that may rightly be left out.
bool contents_agree(const Job& job, const Epoch& before, const Epoch& after) {
  Ids common;
  std::ranges::set_intersection(before.samples, after.samples, std::back_inserter(common));
  const auto& [smaller, larger] = std::minmax(
      before, after, [](const Epoch& a, const Epoch& b) { return a.distinct < b.distinct; });
  if (!owes_each_sample(job.workload.intent)) return 4 * std::ssize(common) >= smaller.distinct;
  const std::int64_t changed = smaller.distinct - std::ssize(common);
  return changed <= std::min(tail_of(job, larger), smaller.distinct / 3);
}

class Identification final : public JobCheck {
 public:
  void observe(const Moment& now) override {
    if (now.at.step >= kFingerprintedBatches) return;
    for (const Batch& batch : now.reply.batches) batches_that_drew_ += !batch.generators.empty();
    batches_ += std::ssize(now.reply.batches);
  }

  void judge_epoch(const Job& job, std::size_t index, const Moment& /*now*/) override {
    const Epoch& epoch = job.epochs[index];
    if (job.workload.identity != Identity::kContent || epoch.rows == 0) return;
    any_whole_ |= epoch.whole();
    rows_look_alike_ |=
        epoch.whole() && owes_each_sample(job.workload.intent) && 2 * epoch.distinct <= epoch.rows;
    if (index == 0 || job.epochs[index - 1].rows == 0) return;
    const Epoch& before = job.epochs[index - 1];
    const bool agree = contents_agree(job, before, epoch);
    agreed_ |= agree;
    // Two parts of shuffled data need have nothing in common.
    disagreed_ |= !agree && (before.whole() || epoch.whole());
  }

  void finish(const Job& job, const Moment& end) override {
    if (job.workload.identity != Identity::kContent || batches_ == 0) return;
    // A fault of coverage that shows even so is verdict enough.
    if (std::ranges::any_of(names(Cause{}), [&](auto kind) { return end.has_reported(kind); }))
      return;
    const auto give_up = [&](std::string_view why, std::string_view fix = "Name") {
      end.leave_unjudged(
          fmt::format("Coverage was not judged: there are no ids, and {}. {} the field that holds "
                      "ids (--id, or id= in Python).",
                      why, fix));
    };
    if (rows_look_alike_) {
      return give_up("most rows have the same content as another");
    }
    if (agreed_) return;
    if (disagreed_ || 2 * batches_that_drew_ > batches_) {
      give_up(
          "the rows' content is random or changes between epochs, which hides repeats and gaps");
    } else if (job.number > 0 || end.call != Call::kEnd) {
      // The check of restarts compares it with the job's other runs.
      end.mention_gap("A run between restarts had too few epochs to be judged by itself.");
    } else if (!any_whole_) {
      give_up("no epoch was whole", "Run two whole epochs, or name");
    } else if (job.workload.size == 0) {
      give_up("nothing to compare the epoch with",
              "Run two epochs, give the size of the data (--size, or size= in Python), or name");
    }
  }

 private:
  std::int64_t batches_ = 0;
  std::int64_t batches_that_drew_ = 0;
  bool any_whole_ = false;
  bool rows_look_alike_ = false;
  bool agreed_ = false;
  bool disagreed_ = false;
};

}  // namespace

std::unique_ptr<Check> check_identification() {
  return std::make_unique<EachJob<Identification>>();
}

}  // namespace feedline::conformance
