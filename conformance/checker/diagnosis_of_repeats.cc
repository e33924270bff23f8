// Diagnoses an epoch in which some sample came twice.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "checker/diagnosis.h"
#include "checker/numbering.h"

namespace feedline::conformance {

std::optional<Cause> Diagnosis::cause_of_repeats(const Epoch::Repeat& repeat) const {
  if (batches_repeat_one_row()) return Cause::kReuse;
  if (!epoch_.whole()) return cause_in_part_of_epoch(repeat);
  // The data may hold duplicates, so equal content suggests padding only beyond its size.
  const bool lacks = by_content() ? epoch_.rows <= workload_.size : distinct_ < size_;
  // A sampler that evens out the ranks adds fewer rows than there are ranks, anywhere.
  const bool evens_out = repeats_ < ranks_ && ranks_have(epoch_.rows / ranks_);
  if (evens_out && !lacks && (!by_content() || repeats_trail())) return Cause::kPadding;
  // Data that is smaller than a step is padded with whole copies of itself.
  if (workload_.stock_padding && !lacks && epoch_.rows == ranks_ * batch_) return Cause::kPadding;
  if (is_replicated()) return Cause::kReplicated;
  const bool fills = !by_content() || (batches_are_full() && repeats_ > 1);
  if (repeats_trail() && !lacks && fills && !runs_on()) return Cause::kPadding;
  if (ranks_overlap() && !repeats_trail()) return Cause::kDisagreement;
  return by_content() ? std::nullopt : std::optional(Cause::kBleed);
}

/// An endless loader repeats on its second pass, so only early repeats show a fault.
std::optional<Cause> Diagnosis::cause_in_part_of_epoch(const Epoch::Repeat& repeat) const {
  const bool at_once = epoch_.shares[repeat.rank].step_of(repeat.row) < workers_;
  if (at_once && is_replicated()) return Cause::kReplicated;
  if (ranks_overlap() && !repeats_trail()) return Cause::kDisagreement;
  // A sampler that evens out the ranks may put its few repeats anywhere.
  if (workload_.identity != Identity::kIds || repeats_ < ranks_) return std::nullopt;
  const auto any = [&](const auto& holds) { return std::ranges::any_of(epoch_.shares, holds); };
  const auto ended = [](const Share& share) {
    return share.stopped || share.length == std::ssize(share.steps);
  };
  if (any(&Share::resumed) || (any(ended) && repeats_trail())) return std::nullopt;
  const bool is_endless =
      any([](const Share& share) { return share.length.value_or(0) < std::ssize(share.steps); });
  // An endless loader's later epochs may start anywhere in a pass.
  if (is_endless && (index_ > 0 || !comes_early(repeat))) return std::nullopt;
  return is_replicated() ? Cause::kReplicated : Cause::kBleed;
}

/// Whether half of the samples had yet to come.
bool Diagnosis::comes_early(const Epoch::Repeat& repeat) const {
  return 2 * repeat.row * ranks_ < std::max(workload_.size, distinct_);
}

Finding Diagnosis::describe(Cause cause, const Epoch::Repeat& repeat) const {
  const Share& share = epoch_.shares[repeat.rank];
  const std::int64_t step = share.step_of(repeat.row);
  std::string what = fmt::format("rank {} gave {} at step {}, as rank {} did at step {}; ",
                                 repeat.rank, job_.spell(repeat.id), step, repeat.first_rank,
                                 epoch_.shares[repeat.first_rank].step_of(repeat.first_row));
  if (cause == Cause::kReplicated) {
    what += fmt::format("{} of the {} samples came {} times each",
                        epoch_.samples_by_copies.at(copies()), distinct_, copies());
  } else if (cause == Cause::kReuse) {
    what += "every batch held copies of a single row";
  } else if (cause == Cause::kPadding) {
    what += fmt::format("{} samples were filled up to {} rows, and the filler is not marked",
                        distinct_, epoch_.rows);
  } else {
    what += fmt::format("{} rows held only {} different samples", epoch_.rows, distinct_);
    if (workload_.size > distinct_ && epoch_.whole()) what += fmt::format(" of {}", size_);
  }
  return {cause, what, share.at_step(step), {repeat.id}};
}

/// Detects a data set that refills one array, so that a batch holds copies of its last sample.
bool Diagnosis::batches_repeat_one_row() const {
  std::int64_t steps = 0;
  std::int64_t runs = 0;
  for (const Share& share : epoch_.shares) {
    if (share.is_replica) continue;
    steps += std::ssize(share.steps);
    for (std::size_t row = 0; row < share.ids.size(); ++row) {
      runs += row == 0 || share.ids[row] != share.ids[row - 1] ? 1 : 0;
    }
  }
  return runs == steps && !epoch_.shares[0].packed && steps > ranks_ &&
         2 * epoch_.rows > 3 * steps && distinct_ != workload_.size;
}

std::int64_t Diagnosis::copies() const {
  return std::llround(static_cast<double>(epoch_.rows) / distinct_);
}

bool Diagnosis::is_replicated() const {
  const auto usual = epoch_.samples_by_copies.find(copies());
  if (copies() < 2 || usual == epoch_.samples_by_copies.end()) return false;
  if (4 * usual->second < 3 * distinct_) return false;
  if (!is_a_split(copies()) && (by_content() || repeats_trail())) return false;
  if (by_content() && epoch_.rows <= workload_.size && epoch_.own_repeats > 0) return false;
  // Ranks that shuffle differently may pick the same samples, but would not order them alike.
  const auto alike = [&](const Share& share) { return share.ids == epoch_.shares[0].ids; };
  return 4 * distinct_ > 3 * size_ || epoch_.own_repeats > 0 || !epoch_.whole() ||
         std::ranges::all_of(epoch_.shares, alike);
}

bool Diagnosis::ranks_overlap() const {
  if (!by_content()) return epoch_.own_repeats == 0;
  // Duplicates in the data would land on one rank as often as on any particular pair of ranks.
  return repeats_ >= 8 && 10 * repeats_ >= epoch_.rows &&
         4 * ranks_ * epoch_.own_repeats < repeats_;
}

/// Whether each rank's repeats are its last rows, and fit in a batch.
bool Diagnosis::repeats_trail() const {
  return std::ranges::all_of(epoch_.shares, [&](const Share& share) {
    const auto first = std::ranges::find(share.repeats, true);
    return share.repeats.end() - first <= batch_ &&
           std::find(first, share.repeats.end(), false) == share.repeats.end();
  });
}

/// Whether the apparent padding is really the start of a new pass, which the next epoch continues.
bool Diagnosis::runs_on() const {
  if (index_ + 1 == job_.epochs.size()) return false;
  const Numbering numbering(job_);
  return std::ranges::any_of(epoch_.shares, [&](const Share& share) {
    Ids ids = share.ids;
    std::ranges::transform(ids, ids.begin(), std::cref(numbering));
    const Ids& next = job_.epochs[index_ + 1].shares[share.rank].ids;
    if (ids.size() < 2 || next.empty() || !share.repeats.back()) return false;
    const auto fresh = std::ranges::find(share.repeats, true) - share.repeats.begin();
    // Subtract as unsigned, because ids may be any 64 bits and could overflow.
    const auto rise = [](std::uint64_t from, std::uint64_t to) {
      return static_cast<Id>(to - from);
    };
    return fresh > 1 && rise(ids[0], ids[fresh - 1]) == fresh - 1 &&
           std::is_sorted(ids.begin(), ids.begin() + fresh) && ids.back() != ids[ids.size() - 2] &&
           rise(ids.back(), numbering(next[0])) == 1 && next[0] != share.ids[0];
  });
}

}  // namespace feedline::conformance
