#include "checker/illustrate.h"

#include <algorithm>
#include <iterator>
#include <random>

namespace feedline::conformance {
namespace {

constexpr std::int64_t kBins = 80;
constexpr std::int64_t kEpochs = 3;
constexpr int kLanes = 8;
constexpr std::int64_t kPointsInPanel = 800;
constexpr std::int64_t kSteps = 8;
constexpr std::int64_t kNamesInStep = 8;

/// Merges by halves, so that the work is not quadratic in the epochs. Requires at least one.
Ids samples_in(std::span<const Epoch> epochs) {
  if (epochs.size() == 1) return epochs[0].samples;
  const std::size_t half = epochs.size() / 2;
  Ids merged;
  std::ranges::set_union(samples_in(epochs.first(half)), samples_in(epochs.subspan(half)),
                         std::back_inserter(merged));
  return merged;
}

/// The picture's axis of samples, in id order and cut into bins. If the ids do not count from zero,
/// those that were delivered come first, and the rest of the declared size is unnamed.
class Axis {
 public:
  Axis(const Job& job, std::span<const Epoch> epochs) : job_(job), length_(job.workload.size) {
    if (!counts_from_zero(epochs)) {
      known_ = samples_in(epochs);
      length_ = std::max(length_, std::ssize(*known_));
    }
    bins_ = std::min(length_, kBins);
    for (std::int64_t bin = 0; bin < bins_; ++bin) {
      if (const auto id = id_at(start_of(bin))) first_ids_.push_back(*id);
    }
  }

  std::vector<Picture::Bin> bins() const {
    std::vector<Picture::Bin> bins;
    for (std::int64_t bin = 0; bin < bins_; ++bin) {
      bins.push_back({start_of(bin + 1) - start_of(bin),
                      bin < std::ssize(first_ids_) ? name_of(first_ids_[bin]) : ""});
    }
    return bins;
  }

  /// Returns false for an id that is not in the data set, or that only a replica gave.
  bool holds(Id id) const {
    if (!known_) return id >= 0 && id < length_;
    return job_.workload.intent.replicas == 1 || std::ranges::binary_search(*known_, id);
  }

  std::int64_t place_of(Id id) const {
    return known_ ? std::ranges::lower_bound(*known_, id) - known_->begin() : id;
  }

  std::vector<std::int64_t> count_by_bin(const Ids& ids) const {
    std::vector<std::int64_t> counts(bins_);
    for (const Id id : ids) {
      if (holds(id)) ++counts[std::ranges::upper_bound(first_ids_, id) - first_ids_.begin() - 1];
    }
    return counts;
  }

  std::string name_of(Id id) const {
    if (job_.workload.identity == Identity::kContent) return "";
    return job_.keys.empty() ? std::to_string(job_.own_id(id)) : job_.keys[id];
  }

 private:
  bool counts_from_zero(std::span<const Epoch> epochs) const {
    const auto in_range = [&](const Epoch& epoch) {
      return epoch.samples.empty() || (epoch.samples[0] >= 0 && epoch.samples.back() < length_);
    };
    if (!job_.keys.empty()) return false;
    const Identity identity = job_.workload.identity;
    return identity == Identity::kCounted ||
           (identity == Identity::kIds && std::ranges::all_of(epochs, in_range));
  }

  std::int64_t start_of(std::int64_t bin) const {
    return length_ / bins_ * bin + length_ % bins_ * bin / bins_;
  }

  std::optional<Id> id_at(std::int64_t place) const {
    if (!known_) return place;
    return place < std::ssize(*known_) ? std::optional((*known_)[place]) : std::nullopt;
  }

  const Job& job_;
  std::int64_t length_;
  std::int64_t bins_ = 0;
  std::optional<Ids> known_;
  /// The first id of each bin, for the bins whose samples are known.
  Ids first_ids_;
};

/// A resumed share does not start at step 0.
std::int64_t first_step_of(const Share& share) {
  const bool ends_on_step = !share.steps.empty() && share.steps.back().line == share.last.line;
  return share.last.step + (ends_on_step ? 1 : 0) - std::ssize(share.steps);
}

class Painter {
 public:
  Painter(const Axis& axis, const Witness& witness) : axis_(axis), witness_(witness) {}

  Picture::Panel panel(std::int64_t run, const Epoch& epoch) const {
    Picture::Panel panel{.run = run,
                         .epoch = epoch.number(),
                         .repeated = axis_.count_by_bin(repeated_samples(epoch)),
                         .absent = axis_.count_by_bin(epoch.samples),
                         .whole = epoch.whole(),
                         .ranks = static_cast<int>(epoch.shares.size())};
    for (std::size_t index = 0; const Picture::Bin& bin : axis_.bins()) {
      panel.absent[index] = bin.samples - panel.absent[index];
      ++index;
    }
    const std::int64_t points = kPointsInPanel / std::min(panel.ranks, kLanes);
    for (const Share& share : epoch.shares) {
      if (share.rank < kLanes) {
        panel.lanes.push_back(lane(share, points));
      } else if (is_witnessed(share) && !std::ranges::any_of(panel.lanes, &Lane::witnessed)) {
        panel.lanes.back() = lane(share, points);
      }
    }
    return panel;
  }

 private:
  using Lane = Picture::Lane;

  static Ids repeated_samples(const Epoch& epoch) {
    Ids ids;
    for (const Share& share : epoch.shares) {
      std::ranges::copy(share.ids_where(/*repeated=*/true), std::back_inserter(ids));
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  bool is_witnessed(const Share& share) const { return share.last.loader == witness_.loader; }

  Lane lane(const Share& share, std::int64_t points) const {
    return {.rank = share.rank,
            .witnessed = is_witnessed(share),
            .stopped = share.stopped,
            .rows = std::ssize(share.ids),
            .end = first_step_of(share) + std::ssize(share.steps),
            .firsts = axis_.count_by_bin(share.ids_where(/*repeated=*/false)),
            .repeats = axis_.count_by_bin(share.ids_where(/*repeated=*/true)),
            .order = order(share, points),
            .steps = steps(share)};
  }

  /// Picks one row at random from each stretch, and the same rows in every epoch. A fixed stride
  /// could show only one worker's rows of an interleaved order.
  std::vector<std::array<std::int64_t, 2>> order(const Share& share, std::int64_t points) const {
    const std::int64_t rows = std::ssize(share.ids);
    const std::int64_t stretch = (rows + points - 1) / points;
    std::minstd_rand offsets(share.rank + 1);
    std::vector<std::array<std::int64_t, 2>> order;
    for (std::int64_t start = 0; start < rows; start += stretch) {
      const auto row =
          start + static_cast<std::int64_t>(offsets()) % std::min(stretch, rows - start);
      if (axis_.holds(share.ids[row])) order.push_back({row, axis_.place_of(share.ids[row])});
    }
    return order;
  }

  std::vector<Picture::Step> steps(const Share& share) const {
    const std::int64_t offset = first_step_of(share);
    const std::int64_t from = std::max<std::int64_t>(witness_.step + 3 - kSteps, 0);
    const std::int64_t end = std::min(from + kSteps - offset, std::ssize(share.steps));
    std::vector<Picture::Step> steps;
    for (std::int64_t index = std::max<std::int64_t>(from - offset, 0); index < end; ++index) {
      const std::int64_t begin = index == 0 ? 0 : share.steps[index - 1].end;
      const std::int64_t rows = share.steps[index].end - begin;
      const std::int64_t filler = share.packed ? 0 : share.steps[index].rows - rows;
      auto& step = steps.emplace_back(Picture::Step{index + offset, rows, filler});
      for (auto row = begin; row < begin + rows && std::ssize(step.names) < kNamesInStep; ++row) {
        if (rows > kNamesInStep && std::ranges::count(witness_.ids, share.ids[row]) == 0) continue;
        step.names.push_back(axis_.name_of(share.ids[row]));
        step.repeats.push_back(share.repeats[row]);
      }
    }
    return steps;
  }

  const Axis& axis_;
  const Witness& witness_;
};

/// `earlier` is another run whose matching epochs come first, or null.
Picture draw(const Job& job, std::size_t index, const Job* earlier, const Witness& witness) {
  const std::span<const Epoch> all = job.held();
  // An augmentation changes a row's content, so such rows say nothing of another epoch's.
  const bool alone = job.workload.identity == Identity::kContent;
  const std::int64_t count = alone ? 1 : std::min(kEpochs, std::ssize(all));
  const auto middle = static_cast<std::int64_t>(index - job.first_held);
  const auto shown =
      all.subspan(std::clamp<std::int64_t>(middle - count / 2, 0, std::ssize(all) - count), count);
  const Axis axis(job, alone ? shown : all);
  const Painter painter(axis, witness);

  Picture picture{.bins = axis.bins()};
  if (earlier != nullptr) {
    const auto theirs = earlier->held();
    for (const Epoch& epoch : shown) {
      const auto same = std::ranges::find(theirs, epoch.number(), &Epoch::number);
      if (same != theirs.end()) picture.panels.push_back(painter.panel(0, *same));
    }
  }
  for (const Epoch& epoch : shown) picture.panels.push_back(painter.panel(job.number, epoch));
  return picture;
}

}  // namespace

std::optional<std::size_t> find_epoch(const Job& job, const Witness& witness) {
  std::optional<std::size_t> found;
  for (std::size_t index = job.first_held; index < job.epochs.size(); ++index) {
    for (const Share& share : job.epochs[index].shares) {
      if (!share.last.loader || share.last.loader != witness.loader) continue;
      // A user's epochs count up, so this one has been let go.
      if (job.is_users() && !found && share.last.epoch > witness.epoch) return std::nullopt;
      if (share.last.epoch == witness.epoch && share.last.line >= witness.line) return index;
      found = index;
    }
  }
  return found;
}

std::optional<Picture> illustrate(const Job& job, const Witness& witness) {
  const auto index = find_epoch(job, witness);
  return index ? std::optional(draw(job, *index, nullptr, witness)) : std::nullopt;
}

std::optional<Picture> illustrate(std::span<const Job> jobs, const Witness& witness) {
  for (const Job& job : jobs) {
    const auto index = find_epoch(job, witness);
    if (!index) continue;
    const bool is_rerun = job.number > 0 && !job.is_users() && job.keys.empty() &&
                          jobs[0].workload.size == job.workload.size;
    return draw(job, *index, is_rerun ? jobs.data() : nullptr, witness);
  }
  return std::nullopt;
}

}  // namespace feedline::conformance
