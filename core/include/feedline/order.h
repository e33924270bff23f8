#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "feedline/export.h"

namespace feedline {

/// How often each sample comes, relative to the others. The default is equally often. It is
/// immutable and its copies share the numbers, so any thread may use it.
class FEEDLINE_EXPORT Weights {
 public:
  Weights() = default;
  /// One number for each sample. Throws Error if one is negative or not finite, or if all are 0.
  explicit Weights(std::vector<double> values);
  /// Makes all of a reader's classes come equally often.
  static Weights balanced();

  bool is_balanced() const { return is_balanced_; }
  /// Empty unless numbers were given. Valid as long as this or a copy of it.
  std::span<const double> values() const;

  bool operator==(const Weights& other) const;

 private:
  std::shared_ptr<const std::vector<double>> values_;
  bool is_balanced_ = false;
};

/// A shuffle that keeps neighbouring samples near each other in time and on one rank, so that one
/// read serves many. Blocks are shuffled and dealt to lanes, and each lane shuffles a window of its
/// blocks at a time. The lanes take turns, and so do the ranks, so each rank has lanes of its own
/// if the number of ranks divides theirs.
struct Blocks {
  bool operator==(const Blocks&) const = default;

  /// In samples.
  std::int64_t size = 128;
  std::int64_t lanes = 64;
  /// In blocks.
  std::int64_t window = 2;
};

/// One sequence of samples for each epoch of a whole job. Each step deals the next `batch_size *
/// world_size` of them to the ranks, and random draws follow a sample's place in the sequence. So
/// the job's batches do not depend on the number of ranks, and a checkpoint restores on any number.
///
/// Give it to a reader as the argument "order", or to a source in SourceOptions:
///
///     call("readers.file", {}, {{"file_root", "train"}, {"order", Order{.seed = 7}}});
struct Order {
  bool operator==(const Order&) const = default;

  /// Seeds the shuffle and all draws, and must be the same on all ranks. The default is the
  /// pipeline's seed, or 0 if it has none.
  std::optional<std::int64_t> seed;
  bool shuffle = true;
  /// In an epoch, each sample comes the floor or the ceiling of its expected number of times.
  Weights weights;
  /// The length of the sequence. The default is the number of samples.
  std::optional<std::int64_t> epoch_size;
  /// The defaults are those of job_rank(), when the pipeline is built.
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> world_size;
  /// For storage that bills by request. It cannot be combined with weights.
  std::optional<Blocks> blocks;
};

/// Throws Error for a member that is out of range. A graph does this to any order that it is given.
FEEDLINE_EXPORT void validate(const Order& order);

/// What a pipeline's Order has come to, with its defaults filled in.
struct OrderMeta {
  std::int64_t samples = 0;
  std::int64_t epoch_size = 0;
  std::int64_t rank = 0;
  std::int64_t world_size = 1;
  bool shuffle = true;
  /// Whether an epoch is each sample once, as it is without weights, a mixture or an `epoch_size`.
  bool each_once = true;
};

class JobOrder;

/// Deals an Order's samples to one rank, step by step, for a loader that reads them by itself. If
/// the last step would leave a rank empty, the one before gives up as few rows as it can, so that
/// batches are as large as under PyTorch's sampler. Progress is counted in the places of an epoch
/// that all ranks have `consumed`. It is immutable and its copies share their state, so any thread
/// may use it.
class FEEDLINE_EXPORT Dealer {
 public:
  struct Step {
    /// The place of the first sample in the epoch's sequence.
    std::int64_t first_place = 0;
    std::vector<std::int64_t> samples;
    /// From one sample's place to the next one's.
    std::int64_t place_stride = 1;
  };

  /// An order's missing seed and rank count as 0, and its world size as 1. `labels` gives each
  /// sample's class, for balanced weights. Throws Error for arguments that do not suit each other.
  Dealer(const Order& order, std::int64_t samples, std::int64_t batch_size, bool drop_last,
         std::span<const std::int32_t> labels = {});

  /// The places in an epoch.
  std::int64_t length() const;
  /// A hash of all that decides the sequence, except the seed. It never changes between releases.
  std::uint64_t fingerprint() const;

  // These throw Error unless `consumed` is from 0 to length().
  std::int64_t steps_left(std::int64_t consumed) const;
  /// Whether each step that is left has a sample for each rank.
  bool has_a_row_each(std::int64_t consumed) const;
  std::int64_t consumed_after_step(std::int64_t consumed) const;
  /// This rank's part of the next step, which is empty if none is left.
  Step step(std::uint64_t seed, std::int64_t epoch, std::int64_t consumed) const;

 private:
  std::shared_ptr<const JobOrder> order_;
  bool drop_last_;
};

}  // namespace feedline
