// Tells what is meant from what is not, and names the flag for a pattern that may well be meant.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "checker/diagnosis.h"
#include "checker/intent.h"
#include "checker/streams.h"

namespace feedline::conformance {

/// sampling.cc judges the rest. Only the first epoch surely starts where a pass does.
std::optional<Finding> Diagnosis::find_despite_intent() const {
  const auto& repeat = epoch_.first_repeat;
  if (draws_freely(workload_.intent) || workload_.intent.repeats > 1 || index_ > 0 || !repeat) {
    return std::nullopt;
  }
  if (!ranks_overlap() || !comes_early(*repeat) || repeats_ < ranks_ || ranks_alike() > 1) {
    return std::nullopt;
  }
  return describe(Cause::kDisagreement, *repeat);
}

/// Whether each worker went on for the whole announced length, rather than copying the others.
bool Diagnosis::workers_apply_the_length() const {
  const auto is_too_long = [&](const Share& share) {
    const double meant = static_cast<double>(share.length.value_or(0)) * workers_;
    return meant > 0 && std::abs(std::ssize(share.steps) - meant) < workers_;
  };
  if (!job_.is_users() || workers_ < 2 || !std::ranges::all_of(epoch_.shares, is_too_long)) {
    return false;
  }
  return repeats_ == 0 || !is_replicated() ||
         std::ranges::any_of(streams_of(epoch_, workload_.workers), [](const Stream& stream) {
           const Ids ids = stream.ids();
           return 4 * std::set(ids.begin(), ids.end()).size() <= 3 * ids.size();
         });
}

/// The number of ranks that gave just what the first one did, counting that one.
std::int64_t Diagnosis::ranks_alike() const {
  return std::ranges::count_if(epoch_.shares, [&](const Share& share) {
    return !share.is_replica && share.ids == epoch_.shares[0].ids;
  });
}

std::string Diagnosis::hint(const Finding& finding) const {
  if (!job_.is_users()) return "";
  const auto if_meant = [](std::string_view what, std::string_view flag) {
    return fmt::format(". If {}, declare that with {}", what, flag);
  };
  const auto fixed_length = [&] {
    return if_meant("an epoch is a fixed number of steps",
                    fmt::format("--epoch-steps {}", epoch_.shares[0].steps.size()));
  };
  if (finding.cause == Cause::kLost) {
    const auto differs = [&](const Epoch& other) {
      return other.rows == epoch_.rows && other.samples != epoch_.samples;
    };
    const bool is_cut_short = batches_are_full() && 4 * epoch_.rows < 3 * size_;
    return is_cut_short && std::ranges::any_of(job_.held(), differs) ? fixed_length() : "";
  }
  const auto& repeat = epoch_.first_repeat;
  if (!repeat) return "";
  if (finding.cause == Cause::kReplicated) {
    if (const std::int64_t alike = ranks_alike(); alike == copies()) {
      return if_meant(fmt::format("each {} ranks are model-parallel", alike),
                      fmt::format("--replicas {}", alike));
    }
    if (repeat->row - repeat->first_row < std::min(copies(), batch_)) {
      return if_meant("this is repeated augmentation", fmt::format("--repeats {}", copies()));
    }
  }
  if (finding.cause != Cause::kBleed || 16 * repeats_ < epoch_.rows) return "";
  const std::int64_t seen = repeat->row * ranks_;
  if (seen + ranks_ * batch_ > distinct_) return batches_are_full() ? fixed_length() : "";
  // Independent draws leave fewer samples with each further copy, and miss some altogether.
  const auto with = [&](std::int64_t copies) { return epoch_.samples_by_copies.contains(copies); };
  const bool covers = epoch_.whole() && distinct_ == workload_.size;
  if (with(1) && with(2) && comes_early(*repeat) && !covers) {
    return if_meant("samples are drawn with replacement",
                    "--replacement, or with --weights if some are to come more often");
  }
  return if_meant("some sources are oversampled", "--mixture");
}

}  // namespace feedline::conformance
