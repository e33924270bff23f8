#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "history/names.h"

namespace feedline::conformance {

using Id = std::int64_t;
using Ids = std::vector<Id>;
using Extents = std::vector<std::int64_t>;

/// How the data reaches the loader.
enum class SourceKind : std::uint8_t {
  kSample,             ///< A function from a position to one sample.
  kBatch,              ///< A function from a step and an epoch to one batch.
  kBatchIndex,         ///< The same, told only the step.
  kNullary,            ///< A function of no arguments that keeps its own place.
  kIterable,           ///< Starts a new pass whenever it is asked to.
  kGeneratorFunction,  ///< The same, as a Python generator function.
  kOneShot,            ///< An iterable that cannot restart.
  kGenerator,          ///< The same, as a Python generator object.
  kFiles,              ///< One file per sample, for the loader's own reader.
};
constexpr auto names(SourceKind) {
  return std::array{"sample",   "batch",     "batch_index",
                    "nullary",  "iterable",  "generator_function",
                    "one_shot", "generator", "files"};
}

enum class Cycle : std::uint8_t { kNo, kQuiet, kRaise };
constexpr auto names(Cycle) { return std::array{"no", "quiet", "raise"}; }

/// What goes wrong in the source.
enum class Mishap : std::uint8_t {
  kNone,
  kRaise,       ///< It throws SourceFailure.
  kChangeRank,  ///< Samples gain a leading axis.
  kChangeType,  ///< Samples become float64.
  kCudaArray,   ///< Samples claim to be on a GPU, through the CUDA array interface.
  kCudaDlpack,  ///< The same, through DLPack.
};
constexpr auto names(Mishap) {
  return std::array{"none", "raise", "change_rank", "change_type", "cuda_array", "cuda_dlpack"};
}

enum class Start : std::uint8_t { kFork, kSpawn };
constexpr auto names(Start) { return std::array{"fork", "spawn"}; }

/// What tells the loader that an epoch is over.
enum class EpochEnd : std::uint8_t { kSource, kSize, kReader };
constexpr auto names(EpochEnd) { return std::array{"source", "size", "reader"}; }

enum class Policy : std::uint8_t { kFill, kDrop, kPartial };
constexpr auto names(Policy) { return std::array{"fill", "drop", "partial"}; }

enum class Element : std::uint8_t { kUInt8, kInt16, kInt32, kInt64, kFloat32, kFloat64 };
constexpr auto names(Element) {
  return std::array{"uint8", "int16", "int32", "int64", "float32", "float64"};
}

/// One array of every sample.
struct Field {
  Element dtype = Element::kInt64;
  Extents shape = {4};
  /// Whether the first extent grows by the sample's id modulo 3.
  bool ragged = false;
};

/// The data, and how to load it, in no loader's own terms. A setting that is not at its default is
/// a feature that a testee has to declare, so a new one is unsupported until a testee says so.
struct Workload {
  SourceKind source = SourceKind::kSample;
  /// Samples in one pass. Their ids count from 0.
  std::int64_t size = 0;
  /// The first element of the first field is the sample's id.
  std::vector<Field> fields = {Field{}};
  /// Declared to the loader, by field.
  std::vector<std::string> layouts;
  /// Whether the order is drawn anew for each epoch, from `seed`.
  bool shuffle = false;
  std::int64_t seed = 0;
  /// Whether the source sends back the position that it was asked for.
  bool echo = false;
  /// Strikes the samples whose id is `mishap_at` or more.
  Mishap mishap = Mishap::kNone;
  Id mishap_at = 0;

  std::int64_t batch_size = 1;
  /// Whether a source that keeps its own place gives batches rather than samples.
  bool batched = false;
  /// Whether those batches shrink by one each step, from the batch size to 1 and round again.
  bool uneven = false;
  Cycle cycle = Cycle::kNo;

  int workers = 0;
  /// Whether to ask for a parallel source even with no workers.
  bool force_parallel = false;
  Start start = Start::kFork;
  /// Batches that the loader prefetches, and that a parallel source does beyond those.
  int depth = 2;
  int source_depth = 1;
  bool on_gpu = false;

  /// For files: lines of a path and an id. The runner fills it in.
  std::string file_list;
  /// Ranks that share the data. One loader steps through all of them together.
  int shards = 1;
  bool stick_to_shard = false;
  bool pad_last_batch = false;
  EpochEnd epoch_end = EpochEnd::kSource;
  Policy policy = Policy::kFill;
  /// Whether surplus rows stay in their batch and are counted, rather than cut off.
  bool count_padding = false;
};

/// Whether the source is a function of a position.
bool is_indexed(const Workload& workload);
bool gives_batches(const Workload& workload);
/// Rows in the batch at `step` of a pass, if the data lasts.
std::int64_t batch_length(const Workload& workload, std::int64_t step);

/// One field of one sample. Its first element is the id; the rest follow from the id.
struct Payload {
  Payload(const Field& field, Id id);

  Extents shape;
  std::vector<std::byte> bytes;
};

/// CRC-32, which every language has.
std::uint32_t checksum(const std::byte* data, std::size_t size);

}  // namespace feedline::conformance
