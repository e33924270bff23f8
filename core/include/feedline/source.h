#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "feedline/export.h"
#include "feedline/graph.h"
#include "feedline/tensor.h"

namespace feedline {

struct SampleInfo {
  /// For a source with an Order, the index of the sample to give.
  std::int64_t idx_in_epoch = 0;
  std::int64_t idx_in_batch = 0;
  std::int64_t iteration = 0;
  std::int64_t epoch_idx = 0;
};

struct BatchInfo {
  std::int64_t iteration = 0;
  std::int64_t epoch_idx = 0;
};

/// Takes a callback's samples. Valid only during the call it is passed to.
class FEEDLINE_EXPORT SampleWriter {
 public:
  /// Appends one sample to an output. The data is copied at once, so the callback may reuse it.
  virtual void add(std::size_t output, const TensorView& sample) = 0;

 protected:
  ~SampleWriter() = default;
};

// Each callback returns false, having written nothing, at the end of the data. A serial callback
// runs on the thread that calls into the pipeline; a parallel one runs in worker processes.

/// Writes one sample to each output. What it writes should depend only on the SampleInfo.
using SampleCallback = std::function<bool(const SampleInfo&, SampleWriter&)>;
/// Writes the same number of samples, from 1 to the batch size, to each output.
using BatchCallback = std::function<bool(const BatchInfo&, SampleWriter&)>;

/// A source that keeps its own place, as a Python iterable does. In parallel it has one worker.
struct Iterable {
  /// Writes the next sample or batch.
  using Next = std::function<bool(SampleWriter&)>;
  enum class Cycle : std::uint8_t {
    kNo,     ///< One pass. A reset does not rewind it, but lets it be asked again.
    kQuiet,  ///< Endless.
    kRaise,  ///< The epoch ends with each pass; a reset starts another.
  };

  /// Starts a pass.
  std::function<Next()> start;
  /// Whether Next writes a batch. Must be true in parallel.
  bool batched = true;
  Cycle cycle = Cycle::kRaise;
};

struct Source {
  /// Empty for a source that is fed through Pipeline::feed_input.
  std::variant<std::monostate, SampleCallback, BatchCallback, Iterable> callback;
  /// Text from which a spawned worker builds this source again; see serve_if_worker.
  std::string recipe;
  /// Called in a worker before each range of work, to seed any global generators. The value
  /// depends on the pipeline's seed and the place in the data, never on the number of workers.
  /// With an Order, each sample is a range of its own.
  std::function<void(std::uint64_t)> seed;
};

struct SourceOptions {
  std::string name;
  std::size_t num_outputs = 1;
  /// Runs the callback in the pipeline's workers, if it has any.
  bool parallel = false;
  /// How many batches a parallel source prepares beyond the pipeline's own prefetch.
  int prefetch_queue_depth = 1;
  /// Whether a per-sample source's short last batch is dropped. By default it is delivered, unless
  /// an iterator's policy is kFill or kDrop.
  std::optional<bool> drop_last;
  /// Whether a fed source that has run dry waits for another thread to feed it, or throws.
  bool blocking = false;
  bool on_gpu = false;

  /// What each output must be, by position. Outputs past the end of a list are unconstrained.
  /// Samples take on the layout. Nothing is cast, and type and rank may never change.
  std::vector<SampleSpec> outputs;

  /// Chooses which of its `samples` a SampleCallback is asked for, and ends its epochs. If
  /// `samples` is 0, their number is that of the order's weights, or else its `epoch_size`.
  std::optional<Order> order;
  std::int64_t samples = 0;
};

/// Adds the user's own data to the graph and returns its outputs. The node owns the callback, and
/// never calls, copies or destroys it on one of the engine's threads. Throws Error for options
/// that contradict the source.
FEEDLINE_EXPORT std::vector<Node> external_source(Source source, SourceOptions options = {});

/// Builds a source from its `recipe`.
using SourceFactory = std::function<Source(const std::string& recipe)>;

/// A program whose pipelines use StartMethod::kSpawn is run again for each worker, and must call
/// this first in main(). In a worker it serves the pipeline and exits; elsewhere it returns.
FEEDLINE_EXPORT void serve_if_worker(const SourceFactory& factory);

/// The body of a worker that a custom Launcher started. Returns when the pool closes.
FEEDLINE_EXPORT void serve_sources(int socket, const SourceFactory& factory);

}  // namespace feedline
