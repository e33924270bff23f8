#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feedline/pipeline.h"
#include "feedline/tensor.h"

namespace feedline {

/// What to do with an epoch's last batch when the data does not fill it.
enum class LastBatchPolicy : std::uint8_t {
  kFill,     ///< Deliver it full, with whatever the reader gave.
  kDrop,     ///< Leave it out.
  kPartial,  ///< Deliver it with the surplus rows removed, or counted in `pad`.
};

struct IteratorOptions {
  /// Samples per epoch over all the pipelines. With neither this nor `reader_name`, the epoch ends
  /// when a source does.
  std::int64_t size = -1;
  /// The reader whose size and shards set the epoch.
  std::string reader_name;
  LastBatchPolicy policy = LastBatchPolicy::kFill;
  /// With `size`: whether the source pads its last batch rather than running into the next epoch.
  bool last_batch_padded = false;
  /// Whether the end of an epoch also starts the next.
  bool auto_reset = false;
  /// Under kPartial: whether surplus rows are cut off, or kept and only counted.
  bool trim = true;
  /// Whether the constructor waits for the first batch, and throws if it fails or there is none.
  bool prepare_first_batch = false;
};

/// One pipeline's share of a step.
struct StepPart {
  /// One stacked tensor per output of the graph.
  std::vector<Tensor> outputs;
  /// Trailing rows that are not part of the epoch: already removed if `trim` is set.
  std::int64_t pad = 0;
};

/// In the order of the pipelines. With `size` and `trim`, pipelines left with no row are omitted.
using Step = std::vector<StepPart>;

/// Steps through one or more pipelines together, epoch by epoch. Shares ownership of them, and
/// must be the only one to run them. Use it from one thread at a time.
class Iterator {
 public:
  /// Builds the pipelines. Throws Error for options that contradict each other or the readers.
  Iterator(std::vector<std::shared_ptr<Pipeline>> pipelines, IteratorOptions options);
  ~Iterator();
  Iterator(const Iterator&) = delete;
  Iterator& operator=(const Iterator&) = delete;

  /// The next step, or nothing from the end of the epoch until reset(). Throws Error if an output's
  /// samples differ in shape, and whatever a pipeline throws; no other pipeline's batch is lost.
  std::optional<Step> next();
  /// Starts the next epoch if this one has been wholly delivered, and is ignored before.
  void reset();

  /// Steps in the current epoch, equal on all ranks; 0 where only the source knows. As in DALI,
  /// filling by `size` always gives the first epoch's, though later ones may be a step shorter.
  std::int64_t steps() const;
  /// Samples per epoch, as DALI's iterator reports it: per pipeline with `reader_name`.
  std::int64_t size() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace feedline
