#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/checkpoint/cursor.h"
#include "engine/graph/plan.h"
#include "feedline/pipeline.h"

namespace feedline {

/// What a checkpoint belongs to. The hashes are stored, so how they are made must never change.
struct Identity {
  /// A hash of the operators, their wiring and arguments, without devices, names, seeds and hints.
  std::uint64_t graph = 0;
  /// A hash of the readers' lists of samples.
  std::uint64_t data = 0;
  /// The fingerprint of the job's order, or 0 if there is none. With one, `samples` is the only
  /// later member that is set, since any ranks may restore the checkpoint.
  std::uint64_t order = 0;
  std::int64_t batch_size = 0;
  // The first reader's size and shard count, or 0. They give a better message than the hashes.
  std::int64_t samples = 0;
  std::int64_t shards = 0;
  /// Whether folders are listed as they were under format 1.
  bool listed_as_format_1 = false;

  // These may differ between ranks.
  std::int64_t shard = 0;
  std::int64_t rank = 0;
  bool unseeded = false;
  /// A hash of the readers' own `seed` arguments.
  std::uint64_t reader_seeds = 0;
};

/// An iterator's progress through its epochs, which is the same on all ranks.
struct IteratorPlace {
  /// The options that shape an epoch, in words. Empty until an iterator has migrated format 1.
  std::string rules;
  /// The rules under which this epoch was begun and is being finished, if they are format 1's.
  std::string inherited_rules;
  std::int64_t epoch = 0;
  /// The last epoch that began at its first row. Later ones may have had rows read in advance.
  std::int64_t origin = 0;
  /// Steps taken in this epoch, and the rows of data that they held in all. Under the job's order,
  /// that counts all ranks' rows.
  std::int64_t step = 0;
  std::int64_t counted = 0;
  /// Whether the epoch began in the middle of the external sources' data.
  bool mid_pass = false;
  /// Whether the end of the epoch has been reported.
  bool ended = false;
};

struct Checkpoint {
  Identity identity;
  Cursor cursor;
  std::optional<IteratorPlace> iterator;
};

/// Requires an instantiated plan. Takes time in proportion to the readers' lists.
Identity identity_of(const Plan& plan, const PipelineOptions& options, bool unseeded);

/// The cursor at which the pipeline whose own checkpoint is `current` resumes from `saved`. Throws
/// Error with the reason if it cannot.
Cursor resume_point(const Plan& plan, const Checkpoint& current, const Checkpoint& saved);

/// Pipeline::shared_settings().
std::map<std::string, std::string> shared_settings_of(const Plan& plan, std::int64_t batch_size,
                                                      std::int64_t ranks);

std::string encode(const Checkpoint& checkpoint);
/// Migrates older formats. Throws Error for anything but a whole checkpoint of a known version.
Checkpoint decode(std::string_view text);

}  // namespace feedline
