// Diagnoses an epoch that has too many or too few rows, when repeats do not explain it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "checker/diagnosis.h"
#include "checker/packing.h"

namespace feedline::conformance {

/// Extra rows may not look like repeats, as when rows are identified by augmented content.
Finding Diagnosis::find_surplus() const {
  const std::int64_t times = std::llround(static_cast<double>(epoch_.rows) / size_);
  Cause cause = Cause::kForeign;
  if (by_content() && epoch_.rows - size_ < ranks_ * batch_) cause = Cause::kPadding;
  if (by_content() && is_a_split(times)) cause = Cause::kReplicated;
  return {cause, fmt::format("{} samples came from data that has {}", epoch_.rows, size_),
          epoch_.shares[0].last};
}

/// Whether the loss is explained by cutting shards to equal length or dropping the last step.
bool Diagnosis::lacks_only_a_tail() const {
  if (std::ranges::any_of(epoch_.shares, &Share::packed)) {
    return lacks_only_a_remainder(job_, index_, size_);
  }
  return ranks_have(size_ / ranks_) ||
         (batches_are_full() && size_ - epoch_.rows < ranks_ * batch_);
}

bool Diagnosis::may_drop_tail() const {
  return !workload_.exact && !workload_.defaults && workload_.policy != Policy::kPartial;
}

Finding Diagnosis::find_loss() const {
  return {.cause = cause_of_loss(),
          .what = fmt::format("only {} samples came, of {} {}", epoch_.rows,
                              workload_.size > 0 ? "the data's" : "another epoch's", size_),
          .at = epoch_.shares[0].last,
          .is_loss = true};
}

Cause Diagnosis::cause_of_loss() const {
  const auto stopped = [](const Share& share) { return share.stopped; };
  if (index_ > 0 && !std::ranges::all_of(job_.epochs[index_ - 1].shares, stopped) &&
      epoch_.rows + job_.epochs[index_ - 1].rows <= size_ + ranks_ * batch_) {
    return Cause::kStale;
  }
  if (std::ranges::any_of(epoch_.shares, &Share::peeked)) return Cause::kStale;
  if (workload_.filing != Filing::kList) return Cause::kLeftOut;
  if (workload_.defaults && lacks_only_a_tail()) return Cause::kDroppedTail;
  const std::int64_t missing = size_ - epoch_.rows;
  const std::int64_t tail = batches_are_full() && !workload_.exact ? ranks_ * (batch_ - 1) : 0;
  const auto is_one_part = [&](std::int64_t parts) {
    const std::int64_t part = size_ / parts;
    return parts > 1 && epoch_.rows > 0 && epoch_.rows <= part + ranks_ * workers_ &&
           epoch_.rows >= part - ranks_ - tail && missing > 2 * ranks_ * workers_;
  };
  if (workload_.policy == Policy::kDrop && (missing - 1) / workers_ < tail)
    return Cause::kWorkerTails;
  if (workload_.size > 0 && (is_one_part(ranks_) || is_one_part(workers_))) {
    return Cause::kDoubleSharding;
  }
  return Cause::kLost;
}

void Diagnosis::name_missing(Finding& loss) const {
  loss.ids = some_missing();
  if (!loss.ids.empty()) loss.what += ", without " + job_.spell(loss.ids);
}

/// Lists a few missing samples that are known to exist: from another epoch, or gaps in 0, 1, 2...
Ids Diagnosis::some_missing() const {
  Ids missing;
  const auto consider = [&](Id id) {
    if (!std::ranges::binary_search(epoch_.samples, id)) missing.push_back(id);
    return missing.size() == 8;
  };
  if (by_content()) return missing;
  const bool look_counted = workload_.identity == Identity::kIds && workload_.size > 0 &&
                            distinct_ > 0 && epoch_.samples.front() == 0 &&
                            epoch_.samples.back() < size_;
  if (job_.keys.empty() && (workload_.identity == Identity::kCounted || look_counted)) {
    for (Id id = 0; id < size_ && !consider(id);) ++id;
  } else {
    const auto count = [](const Epoch& epoch) { return epoch.samples.size(); };
    const auto held = job_.held();
    std::ranges::any_of(std::ranges::max_element(held, {}, count)->samples, consider);
  }
  return missing;
}

}  // namespace feedline::conformance
