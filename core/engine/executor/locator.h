#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/random.h"
#include "engine/checkpoint/cursor.h"
#include "engine/executor/job_context.h"

namespace feedline {

/// Computes, from a batch's cursor alone, each row's place in the data, its sample and its random
/// streams. Thread-safe. The context must outlive it.
class Locator {
 public:
  Locator(const JobContext& context, const Cursor& cursor) : context_(context), cursor_(cursor) {}

  /// The row's place in `reader`'s data. The default is the first reader, or else the sources.
  Position position_of(std::size_t row, const PlannedCall* reader = nullptr) const;
  /// The row's own sample or, if `stand_in` is not 0, one that may take its place.
  std::int64_t sample_of(const PlannedCall& reader, std::size_t row,
                         std::uint64_t stand_in = 0) const;
  /// The row's sample in the job's order, which the plan must have.
  std::int64_t chosen_sample(std::size_t row) const;
  Random random_for(const PlannedCall& planned, const Position& position) const;
  /// For messages: the row's files, or else its place.
  std::string describe(std::size_t row) const;

 private:
  /// The key that shuffles the reader's shard. Readers with equal keys stay in step.
  std::uint64_t order_key(const PlannedCall& reader) const;

  const JobContext& context_;
  const Cursor cursor_;
};

}  // namespace feedline
