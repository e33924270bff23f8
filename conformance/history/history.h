#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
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
};
constexpr auto names(Promise) {
  return std::array{"payloads", "errors",    "workers",   "order",
                    "coverage", "positions", "agreement", "last_batch"};
}

struct Header {
  /// The format's version.
  int history = 0;
  std::string name;
  std::string testee;
  std::vector<Promise> promises;
};

enum class Call : std::uint8_t {
  kOpen,          ///< Makes a loader of a workload.
  kStartWorkers,  ///< Starts its workers and nothing else.
  kBuild,         ///< Readies it, fetching nothing.
  kNext,          ///< Takes one step.
  kReset,         ///< Starts the next epoch.
  kLength,        ///< Asks how many steps this epoch has.
  kPool,          ///< Asks for its workers.
  kStopWorkers,   ///< Ends its workers and keeps it.
  kClose,         ///< Lets go of it.
  kInitCuda,      ///< Initialises CUDA as a training framework would. Has no loader.
  kEnd,           ///< Shows that the history is whole. Never sent.
};
constexpr auto names(Call) {
  return std::array{"open", "start_workers", "build", "next",      "reset", "length",
                    "pool", "stop_workers",  "close", "init_cuda", "end"};
}

struct Request {
  Call call = Call::kEnd;
  /// Numbered by the runner, from 0.
  std::optional<int> loader;
  /// With "open".
  std::optional<Workload> workload;
};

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

/// One rank's share of a step.
struct Batch {
  int rank = 0;
  Ids ids;
  std::vector<Output> outputs;
  /// By row, if the workload asks for an echo.
  std::vector<Position> positions;
  /// Trailing rows that the loader says to ignore.
  std::int64_t pad = 0;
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
  std::vector<int> survivors;
};

/// On its line, the members of both stand side by side.
struct Event {
  Request request;
  Reply reply;
};

}  // namespace feedline::conformance
