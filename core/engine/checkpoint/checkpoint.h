#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/checkpoint/cursor.h"
#include "engine/graph/plan.h"
#include "feedline/pipeline.h"

namespace feedline {

/// What a checkpoint belongs to. The hashes are stored, so how they are made must never change.
struct Identity {
  /// Of the operators, their wiring and their arguments, without devices, names, seeds and hints.
  std::uint64_t graph = 0;
  /// Of the readers' lists.
  std::uint64_t data = 0;
  std::int64_t batch_size = 0;
  // The first reader's, or 0: these make for a better message than the hashes do.
  std::int64_t samples = 0;
  std::int64_t shards = 0;
  /// Whether folders are listed as they were under format 1.
  bool listed_as_format_1 = false;

  // These may differ between ranks.
  std::int64_t shard = 0;
  std::int64_t rank = 0;
  bool unseeded = false;
  /// Of the readers' own `seed` arguments.
  std::uint64_t reader_seeds = 0;
};

/// The same on all ranks.
struct IteratorPlace {
  /// The options that shape an epoch, in words. Empty until an iterator has migrated format 1.
  std::string rules;
  /// The rules under which this epoch was begun and is being finished, if they are format 1's.
  std::string inherited_rules;
  std::int64_t epoch = 0;
  /// The epoch that was last entered from its very start; later ones carry rows over from it.
  std::int64_t origin = 0;
  /// Steps taken in this epoch, and the rows of data that they held in all.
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

/// Where `saved` leaves the pipeline whose own checkpoint is `current`. Throws Error with the
/// reason if it cannot resume from there.
Cursor resume_point(const Plan& plan, const Checkpoint& current, const Checkpoint& saved);

std::string encode(const Checkpoint& checkpoint);
/// Migrates older formats. Throws Error for anything but a whole checkpoint of a known version.
Checkpoint decode(std::string_view text);

}  // namespace feedline
