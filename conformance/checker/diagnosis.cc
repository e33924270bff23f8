#include "checker/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "checker/intent.h"

namespace feedline::conformance {

Diagnosis::Diagnosis(const Job& job, std::size_t index, std::int64_t size)
    : job_(job),
      workload_(job.workload),
      index_(index),
      epoch_(job.epochs[index]),
      size_(size),
      ranks_(job.groups()),
      workers_(std::max(workload_.workers, 1)),
      distinct_(std::ssize(epoch_.samples)),
      repeats_(epoch_.rows - distinct_) {
  batch_ = std::max({batch_, epoch_.widest_step, epoch_.fullest_step});
  if (workload_.identity == Identity::kCounted) batch_ = workload_.batch_size;
}

std::optional<Finding> Diagnosis::find() const {
  if (const Share* share = never_restarted(job_, index_)) {
    return Finding{Cause::kStale,
                   fmt::format("rank {} stopped without giving a batch", share->rank), share->last};
  }
  if (!owes_each_sample(workload_.intent)) return find_despite_intent();
  // steps.cc names this cause, of which any repeats are only a symptom.
  if (workers_apply_the_length()) return std::nullopt;
  if (const auto& repeat = epoch_.first_repeat) {
    if (const auto cause = cause_of_repeats(*repeat)) return describe(*cause, *repeat);
  }
  if (!epoch_.whole()) return std::nullopt;
  // Any repeats that are left are rows of equal content, which the data may well hold.
  if (epoch_.rows > size_ && workload_.size > 0) return find_surplus();
  if (epoch_.rows < size_ && !(may_drop_tail() && lacks_only_a_tail())) return find_loss();
  return std::nullopt;
}

bool Diagnosis::is_a_split(std::int64_t parts) const {
  return parts > 1 && (parts == ranks_ || parts == workers_ || parts == ranks_ * workers_);
}

bool Diagnosis::ranks_have(std::int64_t rows) const {
  return std::ranges::all_of(epoch_.shares,
                             [&](const Share& share) { return std::ssize(share.ids) == rows; });
}

bool Diagnosis::batches_are_full() const {
  return std::ranges::all_of(epoch_.shares, [&](const Share& share) {
    return std::ssize(share.ids) == std::ssize(share.steps) * batch_;
  });
}

}  // namespace feedline::conformance
