#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "history/anomaly.h"
#include "history/outline.h"

// The runs of a user's job that are compared with each other: an audit's unbroken run and its
// trials, or a real job's starts. Their steps are read from the files when they are needed.
namespace feedline::conformance {

/// One start of a job, on all of its ranks.
struct JobRun {
  /// Of the first rank, which speaks for all.
  const Workload& workload() const { return ranks[0].workload; }
  const std::vector<LoopOutline>& loops() const { return ranks[0].loops; }
  /// Whether this rank is meant to get other batches than every lower one.
  bool is_leader(const Outline& rank) const;
  /// Whether every rank took this loop to its stop or its length, having done `before` steps of it
  /// in earlier runs.
  bool finishes(std::size_t loop, std::int64_t before = 0) const;

  /// By rank. Never empty.
  std::vector<Outline> ranks;
};

/// A loop, or its start.
struct Stretch {
  const LoopOutline& outline() const { return run->loops()[loop]; }
  std::int64_t steps_of(std::size_t rank) const;

  const JobRun* run = nullptr;
  std::size_t loop = 0;
  /// By rank, the steps that it takes in. Empty for the whole loop.
  std::vector<std::int64_t> limits;
};

/// A step that has been read.
struct Taken {
  /// Names a few of `ids` as their user knows them, for which it reads the line again.
  std::string spell(const Ids& some) const;
  std::string spell() const { return spell(ids); }
  /// Such as "line 4 of loader.rank1.jsonl".
  std::string where() const;
  Witness witness(std::int64_t epoch, const Ids& some) const;

  const Outline* rank = nullptr;
  /// Its place in its loop.
  std::int64_t number = 0;
  std::int64_t line = 0;
  std::int64_t offset = 0;
  /// Its samples, without filler and without the later parts of a document. Keys are hashed.
  Ids ids;
  /// A hash of what its rows hold, if that was recorded.
  std::optional<std::uint64_t> content;
  bool is_packed = false;
  bool has_keys = false;
};
using TakenSteps = std::vector<Taken>;

/// One rank's first `most` steps of a loop, which it need not have. Throws Malformed.
TakenSteps read_steps(const Outline& rank, std::size_t loop,
                      std::int64_t most = std::numeric_limits<std::int64_t>::max());
/// The steps of all ranks but replicas, as they would come in lockstep. Throws Malformed.
TakenSteps read_steps(std::span<const Stretch> stretches);

bool have_same_ids(const Taken& a, const Taken& b);

/// Whether the first rank gave the same batches at the start of both loops, and enough of them to
/// tell one shuffle from another.
bool start_alike(const Stretch& a, const Stretch& b);

/// How far two loops that start differently show that each epoch has an order of its own.
enum class Novelty : std::uint8_t {
  kShards,    ///< Samples keep their neighbours, so an order may come again by chance.
  kUnknown,   ///< They have too few samples in common, as parts of one long stream do.
  kShuffled,  ///< The same samples have other neighbours.
};
Novelty novelty_of(const Stretch& a, const Stretch& b);
/// Whether the loader says that it shuffles, and its ids do not show that it only moves shards.
bool shuffles_samples(const Stretch& loop);

/// `what` ends a sentence that begins "In epoch 1, ".
Anomaly anomaly_at(Witness at, std::string_view kind, std::string_view what);
/// The last step of a rank's loop, or else its "open".
Witness end_of_loop(const Outline& rank, std::size_t loop, std::int64_t epoch);

}  // namespace feedline::conformance
