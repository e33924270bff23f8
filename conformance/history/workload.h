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
  kSample,             ///< A function from a position to one sample: a map-style data set.
  kBatch,              ///< A function from a step and an epoch to one batch.
  kBatchIndex,         ///< The same, told only the step.
  kNullary,            ///< A function of no arguments that keeps its own place.
  kIterable,           ///< Starts a new pass whenever it is asked to.
  kGeneratorFunction,  ///< The same, as a Python generator function.
  kOneShot,            ///< An iterable that cannot restart.
  kGenerator,          ///< The same, as a Python generator object.
  kFiles,              ///< One file per sample, for the loader's own reader.
  kRewinding,          ///< Its own iterator, which goes back to its start as it ends a pass.
};
constexpr auto names(SourceKind) {
  return std::array{
      "sample",   "batch",     "batch_index", "nullary",  "iterable", "generator_function",
      "one_shot", "generator", "files",       "rewinding"};
}

enum class Cycle : std::uint8_t { kNo, kQuiet, kRaise };
constexpr auto names(Cycle) { return std::array{"no", "quiet", "raise"}; }

/// What goes wrong in the source, with the samples whose id is `mishap_at` or more.
enum class Mishap : std::uint8_t {
  kNone,
  kRaise,       ///< It throws SourceFailure("cannot load sample ID").
  kChangeRank,  ///< Samples gain a leading axis.
  kChangeType,  ///< Samples become float64.
  kCudaArray,   ///< Samples claim to be on a GPU, through the CUDA array interface.
  kCudaDlpack,  ///< The same, through DLPack.
  // These strike the sample `mishap_at` alone.
  kDelay,       ///< It takes 0.1 s longer.
  kDie,         ///< The process that loads it sends itself SIGKILL. Only with workers.
  kStall,       ///< It sleeps for an hour. Only with workers.
  kUnreadable,  ///< It throws as kRaise does, and its file, "sample ID.bin", is missing.
};
constexpr auto names(Mishap) {
  return std::array{"none",        "raise", "change_rank", "change_type", "cuda_array",
                    "cuda_dlpack", "delay", "die",         "stall",       "unreadable"};
}

/// Random numbers that come with each sample, as an augmentation would draw them. They travel as
/// an output after the fields, and are reported as Batch::draws.
enum class Draws : std::uint8_t {
  kNone,
  /// The source draws one number below 2^48 from each global generator that the loader's users
  /// would reach for: in Python `random`, `numpy.random` and, if it is imported, `torch`.
  kSource,
  /// The loader's own random operator, or the generator that it hands to a transform, draws at
  /// least 32 bits. They are reported as one number, such as their CRC-32.
  kLoader,
};
constexpr auto names(Draws) { return std::array{"none", "source", "loader"}; }

enum class Start : std::uint8_t { kFork, kSpawn };
constexpr auto names(Start) { return std::array{"fork", "spawn"}; }

/// What tells the loader that an epoch is over.
enum class EpochEnd : std::uint8_t {
  kSource,
  kSize,     ///< It is given the reader's size, padding included.
  kReader,   ///< It is given the reader's name.
  kSamples,  ///< As kSize, but it is given `size` itself.
  kUntold,   ///< Nothing: its iterator is given neither a size nor a reader's name.
};
constexpr auto names(EpochEnd) {
  return std::array{"source", "size", "reader", "samples", "untold"};
}

enum class Policy : std::uint8_t { kFill, kDrop, kPartial };
constexpr auto names(Policy) { return std::array{"fill", "drop", "partial"}; }

/// Two things that a script needs to stay together, such as an image and its mask.
enum class Pairing : std::uint8_t {
  kNone,
  // With Draws::kLoader, which then gives two numbers a row: the checksums of two random crops of
  // the one field.
  kInputs,  ///< One random operator is given the field twice.
  kSeeds,   ///< Two random operators are given equal seeds.
  // With `exact`. The first field comes from one, and the second from the other.
  kReaders,    ///< Two readers. They are given equal seeds, unless `shuffle_all` is set.
  kPipelines,  ///< Two pipelines, which are made alike.
  /// The last field is an output twice over. The testee inverts the second in place, and then
  /// reports the first.
  kOutputs,
};
constexpr auto names(Pairing) {
  return std::array{"none", "inputs", "seeds", "readers", "pipelines", "outputs"};
}

/// How the loader finds the files. Other than from a list, each sample is the only file of a class,
/// whose place among the sorted folders is its id.
enum class Filing : std::uint8_t {
  kList,
  kSuffixes,    ///< The files end in .jpg, .png, .gif, .jfif and .jpe by turns.
  kSubfolders,  ///< Every second file is in a folder within its class's.
};
constexpr auto names(Filing) { return std::array{"list", "suffixes", "subfolders"}; }

enum class Element : std::uint8_t { kUInt8, kInt16, kInt32, kInt64, kFloat32, kFloat64 };
constexpr auto names(Element) {
  return std::array{"uint8", "int16", "int32", "int64", "float32", "float64"};
}

/// What tells one sample from another.
enum class Identity : std::uint8_t {
  kCounted,  ///< The suite's ids, which count from 0.
  // A user's own loader, of which little is known: `size` and `workers` are 0 if nobody has said,
  // and `shuffle`, `policy`, `seed` and `batch_size` are set only if it says so itself.
  kIds,      ///< Any integers, or any text as Batch::keys.
  kContent,  ///< A hash of the row, which two samples may share and an augmentation changes.
};
constexpr auto names(Identity) { return std::array{"counted", "ids", "content"}; }

/// How a watched job takes a loader's batches.
enum class Use : std::uint8_t {
  kLoops,
  kLooks,   ///< It takes one batch and starts anew, at each step. Each "epoch" is one such look.
  kCycled,  ///< Through itertools.cycle, whose replays of the first pass are not recorded.
};
constexpr auto names(Use) { return std::array{"loops", "looks", "cycled"}; }

/// One array of every sample.
struct Field {
  Element dtype = Element::kInt64;
  Extents shape = {4};
  /// Whether the first extent grows by the sample's id modulo 3.
  bool ragged = false;
};

/// How a user's loader is meant to depart from giving each sample once in an epoch.
struct Intent {
  bool operator==(const Intent&) const = default;

  /// Whether samples are drawn independently, so that repeats and gaps are meant.
  bool replacement = false;
  /// Relative frequencies: one for each run of `bucket` ids, from 0 on.
  std::vector<double> weights;
  std::int64_t bucket = 1;
  /// Whether sources are oversampled or cut short, so that repeats and gaps are meant.
  bool mixture = false;
  /// Each sample that comes in an epoch comes this many times.
  std::int64_t repeats = 1;
  /// If not 0, each rank's epoch has this fixed length, over a longer or endless stream.
  std::int64_t epoch_steps = 0;
  std::int64_t epoch_samples = 0;
  /// Groups of this many ranks, `replica_stride` apart, are model-parallel and get equal batches.
  int replicas = 1;
  int replica_stride = 1;
};

/// The data, and how to load it, in no loader's own terms. A setting that is not at its default is
/// a feature that a testee has to declare, so a new one is unsupported until a testee says so.
///
/// The defaults describe a map-style data set, read in order, with a short last batch dropped.
struct Workload {
  SourceKind source = SourceKind::kSample;
  /// Samples in one pass. Their ids count from 0.
  std::int64_t size = 0;
  Identity identity = Identity::kCounted;
  /// The first element of the first field is the sample's id.
  std::vector<Field> fields = {Field{}};
  /// Declared to the loader, by field.
  std::vector<std::string> layouts;
  /// Whether the order is drawn anew for each epoch, from `seed`.
  bool shuffle = false;
  /// The job's, which all ranks share. Where a loader takes a seed for each process, as for its
  /// augmentations or its workers, that is `seed + rank`, except under `defaults`. -1 stands for
  /// no seed, and comes only with a `pairing`.
  std::int64_t seed = 0;
  /// Whether the source sends back the position that it was asked for.
  bool echo = false;
  Mishap mishap = Mishap::kNone;
  Id mishap_at = 0;
  Draws draws = Draws::kNone;
  /// Whether a source of single samples refills one array for each field, and returns it each time.
  bool recycle = false;
  /// Whether a source of batches gives each field as one array, rows first, and not as a list.
  bool stacked = false;
  /// If not 0, each of the two fields has a source or a reader of its own, and the first field's
  /// has this many more samples. They are alike in all else.
  std::int64_t longer_by = 0;

  /// Whether the loader is set up as its own docs recommend for giving each sample once in an
  /// epoch, over all ranks. It owns the order and the sharding, keeps a short last batch, and marks
  /// any filler in Batch::valid. The testee may call the source, or read `file_list`: either way
  /// the fields are an int32 of shape {1}, which is the id, and perhaps uint8 bytes, and `workers`
  /// is only a hint. The settings from `shards` on keep their defaults, but for EpochEnd::kUntold.
  bool exact = false;
  /// Whether the loader is set up as a first script would do it. It is given no last-batch policy,
  /// no padding, no `drop_last` and no `cycle`, whatever its docs recommend, and every rank is
  /// given the same seed. It still owes each sample once in every epoch.
  bool defaults = false;
  Pairing pairing = Pairing::kNone;
  /// With `exact`: this loader serves one of `ranks`. Each of the others has a loader of its own.
  /// For "gather", one loader stands for them all.
  int rank = 0;
  int ranks = 1;
  /// With `exact` and `shuffle`: insists on a shuffle that moves samples between ranks, of a loader
  /// that has two kinds (DALI's shuffle_after_epoch, not random_shuffle). Others ignore it.
  bool shuffle_all = false;
  /// Whether the loader is told to pass over samples that it cannot read.
  bool skip_bad = false;
  /// Whether the loader is readied for "save" and "restore", if it needs to be.
  bool resumable = false;
  /// Whether the loader is told the epoch at the top of the loop that follows a restore.
  bool sets_epoch = false;
  /// Whether every rank is restored from rank 0's state, as a trainer that saves one file does.
  bool one_state = false;
  // With `exact`, these ask for what few loaders claim. Each is set up as its docs say for that.
  /// Whether each step is to have the same samples on any number of ranks, given one global batch.
  bool rank_invariant = false;
  /// Whether rank 0's state is restored on another number of ranks, with any batch size.
  bool elastic = false;
  /// By sample: how often it is to come, relative to the others. An epoch has `size` rows.
  std::vector<double> weights;
  /// By source of a mixture: its samples, whose ids follow those of the one before, and its share.
  Extents source_sizes;
  std::vector<double> source_weights;
  /// Whether the testee keeps every batch as the loader gave it, without a copy, until "close".
  bool hold = false;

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

  /// For files and for `exact`: lines of a path and an id. The runner fills it in. A file holds the
  /// second field. If there is none, only the ids matter and every line names the same file.
  std::string file_list;
  /// Whether `file_list` is a COCO annotation file instead, whose images are beside it and have the
  /// samples' ids.
  bool coco = false;
  /// Unless it is kList, `file_list` is the folder that holds the classes.
  Filing filing = Filing::kList;
  /// Ranks that share the data. One loader steps through all of them together.
  int shards = 1;
  bool stick_to_shard = false;
  bool pad_last_batch = false;
  EpochEnd epoch_end = EpochEnd::kSource;
  Policy policy = Policy::kFill;
  /// Whether surplus rows stay in their batch and are counted, rather than cut off.
  bool count_padding = false;

  // Only a user's loader has these.
  /// Whether it is known not to shuffle, as an evaluation loader is.
  bool sequential = false;
  /// Whether a stock sampler evens out the ranks with repeats, as its documentation says.
  bool stock_padding = false;
  /// If no sampler shares the data out: a fingerprint of this rank's list of samples. Ranks whose
  /// lists differ hold different samples under the same ids.
  std::string listing;
  Use use = Use::kLoops;
  Intent intent;
};

/// Whether the source is a function of a position.
bool is_indexed(const Workload& workload);
/// Whether the source keeps its own place, and starts a new pass when asked to.
bool restarts(const Workload& workload);
bool gives_batches(const Workload& workload);
/// Whether each row has two draws, which must be equal.
bool draws_pairs(const Workload& workload);
/// Rows in the batch at `step` of a pass, if the data lasts.
std::int64_t batch_length(const Workload& workload, std::int64_t step);

/// One field of one sample. Its first element is the id; the rest follow from the id.
struct Payload {
  Payload(const Field& field, Id id);

  Extents shape;
  std::vector<std::byte> bytes;
};

/// Of Payload(field, id), without making it.
Extents payload_shape(const Field& field, Id id);
std::uint32_t payload_checksum(const Field& field, Id id);

/// CRC-32, which every language has.
std::uint32_t checksum(const std::byte* data, std::size_t size);

}  // namespace feedline::conformance
