#pragma once

#include <vector>

#include "executor/prefetcher.h"

namespace feedline {

/// One pipeline of an iterator. Under kMask it fills the steps that other pipelines or ranks have
/// and its own source has not. Requires the pipeline's turn.
class Lane {
 public:
  explicit Lane(Prefetcher& stream) : stream_(stream) {}

  Prefetcher& stream() const { return stream_; }
  bool epoch_delivered() const { return stream_.epoch_delivered(); }

  /// Keeps the first sample of the first batch that it is offered, until forget_filler().
  void offer_filler(const Delivery& delivery);
  void forget_filler() { filler_.clear(); }
  /// A batch of one copy of that sample. With none, as after a restore, it loads the epoch's first.
  Delivery filler();
  /// Moves past a step that was filled. That keeps the cursor equal to the other ranks'.
  void pass_filled_step();
  /// After a restore: it was the saving rank's source that had ended, and this one may have more.
  void reopen();

 private:
  Prefetcher& stream_;
  /// By output.
  std::vector<Tensor> filler_;
};

}  // namespace feedline
