// In an epoch, the ranks between them give each sample once, but for a dropped tail. Most faults
// both repeat and lose samples, so this looks at the pattern and names one cause for the whole job.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "checker/ledger.h"

namespace feedline::conformance {
namespace {

/// Each can look like those after it in some epochs, so the first that a job shows is its fault.
enum class Cause : std::uint8_t {
  kStale,
  kReuse,
  kReplicated,
  kDisagreement,
  kDoubleSharding,
  kBleed,
  kForeign,
  kWorkerTails,
  kLost,
  kPadding,
};
constexpr auto names(Cause) {
  return std::array{"stale-iterator",  "buffer-reuse",   "replicated-stream", "rank-disagreement",
                    "double-sharding", "epoch-bleed",    "foreign-sample",    "per-worker-tail",
                    "lost-in-flight",  "padding-counted"};
}

struct Finding {
  Cause cause;
  std::string what;
  Witness at;
  Ids ids;
  /// Whether `what` is still to name samples that never came.
  bool is_loss = false;
};

class Diagnosis {
 public:
  /// `size` is the number of samples that an epoch should have.
  Diagnosis(const Job& job, std::size_t index, std::int64_t size)
      : job_(job),
        workload_(job.workload),
        index_(index),
        epoch_(job.epochs[index]),
        size_(size),
        ranks_(job.ranks()),
        workers_(std::max(workload_.workers, 1)),
        distinct_(std::ssize(epoch_.samples)),
        repeats_(epoch_.rows - distinct_) {
    for (const Share& share : epoch_.shares) {
      for (const Share::Step& step : share.steps) batch_ = std::max(batch_, step.rows);
    }
    if (workload_.identity == Identity::kCounted) batch_ = workload_.batch_size;
  }

  std::optional<Finding> find() const {
    if (const Share* share = never_restarted(job_, index_)) {
      return Finding{Cause::kStale,
                     fmt::format("rank {} stopped without giving a batch", share->rank),
                     share->last};
    }
    if (const auto& repeat = epoch_.first_repeat) {
      if (const auto cause = cause_of_repeats(*repeat)) return describe(*cause, *repeat);
    }
    if (!epoch_.whole()) return std::nullopt;
    // Any repeats that are left are rows of equal content, which the data may well hold.
    if (epoch_.rows > size_ && workload_.size > 0) return find_surplus();
    if (epoch_.rows < size_ && !dropped_tail()) return find_loss();
    return std::nullopt;
  }

  /// Looks through every epoch, so it is for the one finding that is reported.
  void name_missing(Finding& loss) const {
    loss.ids = some_missing();
    if (!loss.ids.empty()) loss.what += ", without " + job_.spell(loss.ids);
  }

 private:
  bool by_content() const { return workload_.identity == Identity::kContent; }

  std::optional<Cause> cause_of_repeats(const Epoch::Repeat& repeat) const {
    if (batches_echo_one_row()) return Cause::kReuse;
    if (!epoch_.whole()) {
      // It may be an endless loader on its second pass, which repeats itself but not at once.
      const bool at_once = epoch_.shares[repeat.rank].step_of(repeat.row) < workers_;
      if (at_once && is_replicated()) return Cause::kReplicated;
      return ranks_overlap() && !repeats_trail() ? std::optional(Cause::kDisagreement)
                                                 : std::nullopt;
    }
    // Equal content is a sign of padding only in rows that the data cannot account for.
    const bool lacks = by_content() ? epoch_.rows <= workload_.size : distinct_ < size_;
    // A sampler that evens out the ranks adds fewer rows than there are ranks, anywhere.
    const bool evens_out = repeats_ < ranks_ && ranks_have(epoch_.rows / ranks_);
    if (evens_out && !lacks && (!by_content() || repeats_trail())) return Cause::kPadding;
    if (is_replicated()) return Cause::kReplicated;
    const bool fills = !by_content() || (batches_are_full() && repeats_ > 1);
    if (repeats_trail() && !lacks && fills && !runs_on()) return Cause::kPadding;
    if (ranks_overlap() && !repeats_trail()) return Cause::kDisagreement;
    return by_content() ? std::nullopt : std::optional(Cause::kBleed);
  }

  /// As when a data set refills one array for every sample, and a batch is stacked from it.
  bool batches_echo_one_row() const {
    std::int64_t steps = 0;
    std::int64_t runs = 0;
    for (const Share& share : epoch_.shares) {
      steps += std::ssize(share.steps);
      for (std::size_t row = 0; row < share.ids.size(); ++row) {
        runs += row == 0 || share.ids[row] != share.ids[row - 1] ? 1 : 0;
      }
    }
    return runs == steps && steps > ranks_ && 2 * epoch_.rows > 3 * steps &&
           distinct_ != workload_.size;
  }

  std::int64_t copies() const { return std::llround(static_cast<double>(epoch_.rows) / distinct_); }

  bool is_a_split(std::int64_t parts) const {
    return parts > 1 && (parts == ranks_ || parts == workers_ || parts == ranks_ * workers_);
  }

  bool is_replicated() const {
    const auto usual = epoch_.samples_by_copies.find(copies());
    if (copies() < 2 || usual == epoch_.samples_by_copies.end()) return false;
    if (4 * usual->second < 3 * distinct_) return false;
    if (!is_a_split(copies()) && (by_content() || repeats_trail())) return false;
    if (by_content() && epoch_.rows <= workload_.size && epoch_.own_repeats > 0) return false;
    // Ranks that disagree on the order can pick the same part of the data, but not in one order.
    const auto alike = [&](const Share& share) { return share.ids == epoch_.shares[0].ids; };
    return 4 * distinct_ > 3 * size_ || epoch_.own_repeats > 0 || !epoch_.whole() ||
           std::ranges::all_of(epoch_.shares, alike);
  }

  bool ranks_overlap() const {
    if (!by_content()) return epoch_.own_repeats == 0;
    // Duplicates in the data would meet on one rank as often as on any given two.
    return repeats_ >= 8 && 10 * repeats_ >= epoch_.rows &&
           4 * ranks_ * epoch_.own_repeats < repeats_;
  }

  /// Whether each rank's repeats are its last rows, and fit in a batch.
  bool repeats_trail() const {
    return std::ranges::all_of(epoch_.shares, [&](const Share& share) {
      const auto first = std::ranges::find(share.repeats, true);
      return share.repeats.end() - first <= batch_ &&
             std::find(first, share.repeats.end(), false) == share.repeats.end();
    });
  }

  /// Whether what looks like padding is the start of a pass, from which the next epoch goes on.
  bool runs_on() const {
    if (index_ + 1 == job_.epochs.size()) return false;
    return std::ranges::any_of(epoch_.shares, [&](const Share& share) {
      const Ids& ids = share.ids;
      const Ids& next = job_.epochs[index_ + 1].shares[share.rank].ids;
      if (ids.size() < 2 || next.empty() || !share.repeats.back()) return false;
      const auto fresh = std::ranges::find(share.repeats, true) - share.repeats.begin();
      // Ids may be any 64 bits.
      const auto rise = [](std::uint64_t from, std::uint64_t to) {
        return static_cast<Id>(to - from);
      };
      return fresh > 1 && rise(ids[0], ids[fresh - 1]) == fresh - 1 &&
             std::is_sorted(ids.begin(), ids.begin() + fresh) &&
             ids.back() != ids[ids.size() - 2] && rise(ids.back(), next[0]) == 1 &&
             next[0] != ids[0];
    });
  }

  bool ranks_have(std::int64_t rows) const {
    return std::ranges::all_of(epoch_.shares,
                               [&](const Share& share) { return std::ssize(share.ids) == rows; });
  }

  bool batches_are_full() const {
    return std::ranges::all_of(epoch_.shares, [&](const Share& share) {
      return std::ssize(share.ids) == std::ssize(share.steps) * batch_;
    });
  }

  /// Whether it lacks only what goes when shards are cut to one length, or a last step is dropped.
  bool dropped_tail() const {
    if (workload_.exact || workload_.policy == Policy::kPartial) return false;
    return ranks_have(size_ / ranks_) ||
           (batches_are_full() && size_ - epoch_.rows < ranks_ * batch_);
  }

  Finding describe(Cause cause, const Epoch::Repeat& repeat) const {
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

  /// No repeat shows, as when rows are known by their content and an augmentation changes it.
  Finding find_surplus() const {
    const std::int64_t times = std::llround(static_cast<double>(epoch_.rows) / size_);
    Cause cause = Cause::kForeign;
    if (by_content() && epoch_.rows - size_ < ranks_ * batch_) cause = Cause::kPadding;
    if (by_content() && is_a_split(times)) cause = Cause::kReplicated;
    return {cause, fmt::format("{} samples came from data that has {}", epoch_.rows, size_),
            epoch_.shares[0].last};
  }

  Finding find_loss() const {
    return {.cause = cause_of_loss(),
            .what = fmt::format("only {} samples came, of {} {}", epoch_.rows,
                                workload_.size > 0 ? "the data's" : "another epoch's", size_),
            .at = epoch_.shares[0].last,
            .is_loss = true};
  }

  Cause cause_of_loss() const {
    const auto stopped = [](const Share& share) { return share.stopped; };
    if (index_ > 0 && !std::ranges::all_of(job_.epochs[index_ - 1].shares, stopped) &&
        epoch_.rows + job_.epochs[index_ - 1].rows <= size_ + ranks_ * batch_) {
      return Cause::kStale;
    }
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

  /// A few that are known to exist: those that another epoch gave, or the gaps in 0, 1, 2...
  Ids some_missing() const {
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
      std::ranges::any_of(std::ranges::max_element(job_.epochs, {}, count)->samples, consider);
    }
    return missing;
  }

  const Job& job_;
  const Workload& workload_;
  std::size_t index_;
  const Epoch& epoch_;
  std::int64_t size_;
  std::int64_t ranks_;
  std::int64_t workers_;
  std::int64_t distinct_;
  std::int64_t repeats_;
  std::int64_t batch_ = 1;
};

/// If nobody has said, the data is at least as large as its largest epoch.
std::int64_t size_of(const Job& job) {
  if (job.workload.skip_bad && job.workload.mishap == Mishap::kUnreadable)
    return job.workload.size - 1;
  std::int64_t largest = 0;
  for (const Epoch& epoch : job.epochs) {
    if (epoch.whole()) largest = std::max(largest, std::ssize(epoch.samples));
  }
  return job.workload.size > 0 ? job.workload.size : largest;
}

/// Finds a rank whose workers each made a short last batch. Only a scenario fixes the batch size.
std::optional<Finding> find_short_batches(const Job& job, const Epoch& epoch) {
  const Workload& workload = job.workload;
  if (workload.identity != Identity::kCounted || workload.uneven) return std::nullopt;
  for (const Share& share : epoch.shares) {
    std::vector<std::int64_t> steps;
    for (std::int64_t step = 0; step < std::ssize(share.steps); ++step) {
      const std::int64_t rows = share.steps[step].rows;
      if (rows > 0 && rows < workload.batch_size) steps.push_back(step);
    }
    if (steps.size() < 2) continue;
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

std::unique_ptr<Check> check_partition() { return std::make_unique<JobCheck>(judge_partition); }

}  // namespace feedline::conformance
