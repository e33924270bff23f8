#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "feedline/tensor.h"

namespace feedline {

/// What a source gave when asked for one batch.
struct Fetched {
  /// Empty after an error, and if the epoch ended before this batch.
  std::vector<Batch> outputs;
  /// Whether the epoch ends here: before this batch, or after it if it has outputs.
  bool last = false;
  std::exception_ptr error;

  /// Whether the pipeline has a batch to run.
  bool usable() const { return !error && !(last && outputs.empty()); }
};

/// Samples by output and row.
using Rows = std::vector<std::vector<Tensor>>;

/// Makes batches of the first `count` rows, giving them their declared layouts. Throws Error if
/// they are not what `specs` declares.
Fetched seal(Rows rows, std::size_t count, bool last, const std::vector<SampleSpec>& specs);

/// A Fetched that may still be on its way. Thread-safe.
class Fetch {
 public:
  Fetch() = default;
  explicit Fetch(Fetched result) : result_(std::move(result)), ready_(true) {}

  bool ready() const { return ready_.load(std::memory_order_acquire); }
  /// Requires ready().
  const Fetched& result() const { return result_; }

  /// Call once.
  void complete(Fetched result);
  /// Runs `listener` once ready(): now, or on the completing thread. Replaces any earlier listener.
  void when_ready(std::function<void()> listener);

  /// Whether the user has been told of a fault in this batch. Only for the caller's thread.
  bool reported = false;

 private:
  std::mutex mutex_;
  std::function<void()> listener_;
  Fetched result_;
  std::atomic<bool> ready_{false};
};

}  // namespace feedline
