#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/plan.h"
#include "feedline/iterator.h"

namespace feedline {

using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

/// The kinds of external source that some pipelines have, as far as epochs depend on that.
struct SourceKinds {
  bool any = false;
  /// Whether one has a pass that starts over: it neither cycles quietly nor is used up for good.
  bool restarts = false;
  /// Whether one makes its own batches, and so may have padded the last.
  bool batched = false;
  /// Whether one keeps its own place, as a Python iterable does.
  bool iterable = false;
};

/// The rules of an epoch, worked out from an iterator's options and its pipelines.
struct EpochRules {
  enum class Extent : std::uint8_t {
    kSource,  ///< An epoch lasts until a source ends.
    kShard,   ///< It is one pass over each pipeline's shard.
    kSize,    ///< It has `size` rows.
    kOrder,   ///< It is the sequence of the job's order.
  };

  LastBatchPolicy policy = LastBatchPolicy::kPartial;
  Extent extent = Extent::kSource;
  /// As given, or negative.
  std::int64_t size = -1;
  bool last_batch_padded = false;
  /// Whether an epoch is one pass over the readers' data, even if it is counted by `size`.
  bool whole_shard = false;

  std::int64_t batch_size = 1;
  std::int64_t pipelines = 1;
  SourceKinds sources;
  /// The reader that sets the epoch: its index in each pipeline, and its sharding there. Both are
  /// empty if there is none.
  std::vector<std::int64_t> reader_indices;
  std::vector<ReaderMeta> readers;
  /// With kOrder, each pipeline's.
  std::vector<std::shared_ptr<const JobOrder>> orders;

  /// Whether each sample comes exactly once. The other policies give DALI's ids.
  bool exact() const {
    return policy == LastBatchPolicy::kPartial || policy == LastBatchPolicy::kMask;
  }
  /// Whether the sources' data, and not a reader's, decides where an epoch ends.
  bool over_sources() const { return sources.any && !whole_shard; }
};

/// Throws Error for options that contradict each other. Needs no build.
void validate(const Pipelines& pipelines, const IteratorOptions& options);

/// `plans` has each pipeline's, instantiated. `has_hook` is whether one has Hooks::before_batch,
/// and `whole_shard` whether `size` is already known to mean that. Throws Error if the readers
/// would not stay paired.
EpochRules rules_for(const IteratorOptions& options, const std::vector<const Plan*>& plans,
                     std::int64_t batch_size, bool has_hook, bool whole_shard);

/// Whether `size` is one of the ways in which scripts spell "all of this reader's data".
bool means_whole_shard(std::int64_t size, const ReaderMeta& reader, const EpochRules& rules);

/// The rules in words. Checkpoints keep them, so they must never change.
std::string describe(const EpochRules& rules);
/// `rules` with the policy, extent and size that describe() put in `text`. Throws Error if it is
/// no such text.
EpochRules described_by(const std::string& text, EpochRules rules);

}  // namespace feedline
