#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/executor/prefetcher.h"

namespace feedline {

/// One pipeline of an iterator. It regroups the pipeline's batches where a step needs other rows
/// than one batch holds, and with MASK pads the pipeline's epoch to the length of the longest one.
/// The caller must hold the pipeline's lock.
class RowStream {
 public:
  explicit RowStream(Prefetcher& batches) : batches_(batches) {}

  /// Starts batches, so that the pipelines work side by side while one of them is waited for.
  void fill() { batches_.fill(); }
  /// Waits for the next batch and leaves it in place. Null at the end of a source's data.
  const Delivery* peek_batch() { return batches_.peek(); }
  /// As peek_batch(), for the next `rows` rows or as many as there are. With `wrap`, sources that
  /// end are rewound to give the rest. Requires rows > 0.
  const Delivery* peek_rows(std::int64_t rows, bool wrap);
  /// Moves past what either of those returned.
  void pop(const Delivery& peeked);

  /// Whether the sources have no batch left. May have to ask them.
  bool sources_ended() const { return batches_.epoch_delivered(); }
  /// The size of the batch that the last step left rows of, or 0 if it left none.
  std::int64_t unfinished_batch();

  /// The cursor of the next row to deliver.
  Cursor cursor() const;
  // These abandon any rows that are held.
  void seek(const Cursor& cursor);
  void seek_epoch(const Cursor& start);
  void rewind_sources();

  /// Keeps the first sample of the first batch that it is offered, until forget_filler().
  void offer_filler(const Delivery& delivery);
  void forget_filler() { filler_.clear(); }
  /// A batch with one copy of that sample. After a restore, the epoch's first sample is loaded.
  Delivery filler();
  /// Moves past a step that was filled. That keeps the cursor equal to the other ranks'.
  void pass_filled_step();

 private:
  struct Held {
    Cursor cursor;
    Delivery batch;
  };

  std::int64_t rows_held() const;
  bool hold_next();
  void drop_held();
  Delivery first_held(std::int64_t rows) const;

  Prefetcher& batches_;
  /// Batches that have left the pipeline, and how many rows of the first have been delivered.
  std::deque<Held> held_;
  std::int64_t rows_taken_ = 0;
  std::optional<Delivery> regrouped_;
  /// By output.
  std::vector<Tensor> filler_;
};

}  // namespace feedline
