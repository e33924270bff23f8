#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/workload.h"

// A history is JSON lines: a Header, then Events, the last of which is the call "end". An Event is
// one exchange of the testee protocol, so the two share these records. Readers ignore members they
// do not know and default those that are missing: adding one needs no new version.
namespace feedline::conformance {

inline constexpr int kFormatVersion = 1;
/// The socket on which a testee speaks. Loaders print to standard output.
inline constexpr int kTesteeDescriptor = 3;

/// A testee's first line.
struct Hello {
  int protocol = 0;
  std::string name;
  std::string version;
  /// The workload settings and the calls that it serves: "workers", "start=spawn", "call=build".
  std::vector<std::string> features;
};

/// Something a history is held to. Each has one check.
enum class Promise : std::uint8_t {
  kPayloads,
  kErrors,
  kWorkers,
  kOrder,
  kCoverage,
  kPositions,
  kAgreement,
  kLastBatch,
  kPartition,
  kSteps,
  kShuffle,
  kSeeds,
  kDraws,
  kResume,
  kBuffers,
  kResources,
  kSkips,
  kFairWarning,  ///< Only stored histories name it. They are held to kLastBatch.
  kGathering,
  kCompletion,
  kPairs,
  kGlobalBatches,
  kWeights,
  kMixture,
};
constexpr auto names(Promise) {
  return std::array{"payloads",  "errors",         "workers",      "order",     "coverage",
                    "positions", "agreement",      "last_batch",   "partition", "steps",
                    "shuffle",   "seeds",          "draws",        "resume",    "buffers",
                    "resources", "skips",          "fair_warning", "gathering", "completion",
                    "pairs",     "global_batches", "weights",      "mixture"};
}

struct Header {
  /// The format's version.
  int history = 0;
  std::string name;
  std::string testee;
  std::vector<Promise> promises;
  /// In a further run of an audit: the name of the unbroken run that it is compared with.
  std::string trial_of;
};

enum class Call : std::uint8_t {
  kOpen,          ///< Makes a loader of a workload.
  kStartWorkers,  ///< Starts its workers and nothing else.
  kBuild,         ///< Readies it, fetching nothing.
  kNext,          ///< Takes one step.
  kReset,         ///< Starts the next epoch: after a stop or, under `defaults`, before it.
  kLength,        ///< Asks how many steps this epoch has.
  kPool,          ///< Asks for its workers.
  kStopWorkers,   ///< Ends its workers and keeps it.
  kClose,         ///< Lets go of it.
  kInitCuda,      ///< Initialises CUDA as a training framework would. Has no loader.
  kAbandon,       ///< Leaves the epoch as `break` does, and starts the next as a new loop would.
  kSetEpoch,      ///< Goes to the start of any epoch, at any time.
  kSave,          ///< Asks for the state after the last step taken, and changes nothing.
  kRestore,       ///< Follows "open". Goes on from a state saved over the same data.
  kRehash,        ///< Describes the batches that are held, as they are now.
  kSkipped,       ///< Asks what it has passed over.
  kGather,        ///< Evaluates the data on all `ranks`, with a sample's id for its prediction.
  kPeek,          ///< Starts a loop, takes one step and drops both. The script stays in its epoch.
  // The runner makes these itself. They are never sent or declared, and have no loader.
  kMeasure,  ///< Reads what the testee's processes use.
  kKill,     ///< Sends SIGKILL to the testee's own process, and sees what is left.
  kEnd,      ///< Shows that the history is whole.
};
constexpr auto names(Call) {
  return std::array{"open",    "start_workers", "build",  "next",      "reset",   "length",
                    "pool",    "stop_workers",  "close",  "init_cuda", "abandon", "set_epoch",
                    "save",    "restore",       "rehash", "skipped",   "gather",  "peek",
                    "measure", "kill",          "end"};
}

constexpr bool is_the_runners(Call call) { return call >= Call::kMeasure; }
constexpr bool starts_an_epoch(Call call) {
  return call == Call::kReset || call == Call::kAbandon || call == Call::kSetEpoch;
}

struct Request {
  Call call = Call::kEnd;
  /// Numbered by the runner, from 0.
  std::optional<int> loader;
  /// With "open".
  std::optional<Workload> workload;
  /// With "reset", "abandon" and "set_epoch": the epoch to start, counted from 0. One method, which
  /// sets the epoch and makes a new iterator, can serve all three. With "restore": the epoch of the
  /// save, which a training script would know.
  std::optional<std::int64_t> epoch;
  /// With "restore": the steps of that epoch before the save. For the checker, not for the loader.
  std::optional<std::int64_t> step;
  /// With "restore": what "save" gave as `state`.
  std::string saved;
  /// With "open": whether a new process is continuing the file of an earlier one.
  std::optional<bool> restarted;
  /// With a call that precedes a user's loop: the epoch that the job told its sampler or data set.
  std::optional<std::int64_t> told;
};

/// Stands for the state in "save" and "restore", if a job's checkpoint leaves the loader out.
/// Further text may follow, which tells one checkpoint from another.
inline constexpr std::string_view kBareCheckpoint = "checkpoint";
constexpr bool is_bare(std::string_view state) { return state.starts_with(kBareCheckpoint); }

/// One field of a batch, as it arrived.
struct Output {
  std::string dtype;
  std::string layout;
  /// By row.
  std::vector<Extents> shapes;
  std::vector<std::uint32_t> checksums;
};

/// What a source was asked for: its index in the epoch and in the batch, the step and the epoch.
/// -1 stands for what it was not told.
using Position = std::array<std::int64_t, 4>;

/// A part of a document: its first token, the one after its last, and the document's length or -1.
using Span = std::array<std::int64_t, 3>;

/// Only so many batches of each worker's epoch have Batch::generators, which are slow to read.
inline constexpr std::int64_t kFingerprintedBatches = 8;

/// One rank's share of a step.
struct Batch {
  /// Which of the workload's `shards`. It stays 0 for a loader that serves one `rank`.
  int rank = 0;
  Ids ids;
  /// In place of `ids`, if samples are known by keys.
  std::vector<std::string> keys;
  std::vector<Output> outputs;
  /// By row, if the workload asks for an echo.
  std::vector<Position> positions;
  /// Trailing rows that the loader says to ignore.
  std::int64_t pad = 0;
  /// By row, if the loader gives a mask: false for filler.
  std::vector<bool> valid;
  /// By row, if the workload asks for draws: a number for each generator.
  std::vector<std::vector<std::int64_t>> draws;

  // Only a user's loader has these.
  /// By row, beside `ids` or `keys`: a hash of what the row holds.
  std::vector<std::int64_t> content;
  /// For each generator that was drawn from to make the batch, a hash of its state beforehand.
  std::map<std::string, std::int64_t> generators;
  std::optional<int> worker;
  /// By row: the file that it came from.
  std::vector<std::string> shards;
  /// By row, if rows are packed: how many of `ids` or `keys` it holds.
  std::vector<std::int64_t> members;
  /// For each of `ids` or `keys`, if only a part of that document is there.
  std::vector<Span> spans;
};

/// What the testee's process and its descendants use, summed.
struct Usage {
  std::int64_t descriptors = 0;
  /// Resident bytes that no file on a disk backs.
  std::int64_t memory = 0;
};

enum class Outcome : std::uint8_t {
  kOk,
  kStop,   ///< The epoch is over.
  kError,  ///< The loader raised one.
  // The runner writes these in place of a reply, and the history ends.
  kHang,
  kCrash,
  kRubbish,
};
constexpr auto names(Outcome) {
  return std::array{"ok", "stop", "error", "hang", "crash", "rubbish"};
}

struct Reply {
  Outcome outcome = Outcome::kOk;
  std::vector<Batch> batches;
  /// An error's type, by its Python name.
  std::string type;
  std::string message;
  std::optional<std::int64_t> length;
  /// With "pool": whether the loader says that it has started one.
  std::optional<bool> started;
  /// Process ids: with "pool", and as they were before "stop_workers" or "close".
  std::vector<int> workers;
  /// Those of `workers` that outlived the call, as the runner saw for itself.
  /// With "kill", any of the testee's descendants. With "measure" while no loader is open, any that
  /// have come since the first such reading.
  std::vector<int> survivors;
  /// The text of each warning that the loader gave during the call, logged ones included.
  /// They are for a person to read, and excuse nothing.
  std::vector<std::string> warnings;
  /// With "save": any text that is not empty, such as a pickle in base 64. The loader that saved it
  /// may be gone by the time it is restored.
  std::string state;
  /// With "rehash": every batch that "next" has given, in order.
  std::vector<Batch> held;
  /// With "skipped": the loader's words on each sample, which hold its file's name or its error.
  std::vector<std::string> skipped;
  /// With "gather": the list that rank 0 is left with.
  Ids gathered;
  /// In place of `gathered`, if samples are known by keys, or if only their number is known.
  std::vector<std::string> gathered_keys;
  std::optional<std::int64_t> gathered_rows;
  /// With "measure".
  std::optional<Usage> usage;
  /// With "kill": files in /dev/shm that the testee had open or mapped, and that outlived it.
  std::vector<std::string> leftovers;
};

/// On its line, the members of both stand side by side.
struct Event {
  Request request;
  Reply reply;
};

}  // namespace feedline::conformance
