#include "engine/iterators/row_stream.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "feedline/gpu.h"

namespace feedline {

const Delivery* RowStream::peek_rows(std::int64_t rows, bool wrap) {
  if (held_.empty() && rows_taken_ == 0) {
    const Delivery* batch = batches_.peek();
    if (batch != nullptr && std::cmp_equal(batch->rows, rows)) return batch;
  }
  while (rows_held() < rows) {
    if (hold_next()) continue;
    if (!wrap || batches_.cursor().batch.iteration == 0) break;
    batches_.next_epoch();
  }
  if (rows_held() <= 0) return nullptr;
  return &regrouped_.emplace(first_held(std::min(rows, rows_held())));
}

void RowStream::pop(const Delivery& peeked) {
  if (!regrouped_ || &peeked != &*regrouped_) {
    batches_.pop();
    return;
  }
  rows_taken_ += static_cast<std::int64_t>(peeked.rows);
  regrouped_.reset();
  for (; !held_.empty() && std::cmp_greater_equal(rows_taken_, held_.front().batch.rows);
       held_.pop_front()) {
    rows_taken_ -= static_cast<std::int64_t>(held_.front().batch.rows);
  }
}

std::int64_t RowStream::rows_held() const {
  std::int64_t rows = -rows_taken_;
  for (const Held& held : held_) rows += static_cast<std::int64_t>(held.batch.rows);
  return rows;
}

bool RowStream::hold_next() {
  const Delivery* next = batches_.peek();
  if (next == nullptr) return false;
  Held held{batches_.cursor(),
            {.rows = next->rows, .skips = next->skips, .samples = next->samples}};
  held.batch.outputs = batches_.pop();
  held_.push_back(std::move(held));
  return true;
}

Delivery RowStream::first_held(std::int64_t rows) const {
  Delivery result;
  std::vector<std::vector<Tensor>> samples(held_.front().batch.outputs.size());
  auto unwanted = static_cast<std::size_t>(rows_taken_);
  for (const auto& [cursor, batch] : held_) {
    const std::size_t first = std::min(unwanted, batch.rows);
    const std::size_t count =
        std::min(batch.rows - first, static_cast<std::size_t>(rows) - result.rows);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const auto begin = batch.outputs[i].begin() + static_cast<std::ptrdiff_t>(first);
      samples[i].insert(samples[i].end(), begin, begin + static_cast<std::ptrdiff_t>(count));
    }
    for (const auto& [row, what] : batch.skips) {
      if (row >= first && row < first + count) {
        result.skips.push_back({result.rows + row - first, what});
      }
    }
    for (std::size_t row = first; row < std::min(first + count, batch.samples.size()); ++row) {
      result.samples.push_back(batch.samples[row]);
    }
    result.rows += count;
    unwanted -= first;
  }
  for (auto& output : samples) result.outputs.emplace_back(std::move(output));
  return result;
}

std::int64_t RowStream::unfinished_batch() {
  if (held_.empty() && rows_taken_ > 0) hold_next();  // As after a restore.
  return held_.empty() ? 0 : static_cast<std::int64_t>(held_.back().batch.rows);
}

Cursor RowStream::cursor() const {
  Cursor cursor = held_.empty() ? batches_.cursor() : held_.front().cursor;
  cursor.rows_taken = rows_taken_;
  return cursor;
}

void RowStream::drop_held() {
  held_.clear();
  regrouped_.reset();
  rows_taken_ = 0;
}

void RowStream::seek(const Cursor& cursor) {
  drop_held();
  rows_taken_ = cursor.rows_taken;
  batches_.seek(cursor);
}

void RowStream::seek_epoch(const Cursor& start) {
  drop_held();
  batches_.seek_epoch(start);
}

void RowStream::rewind_sources() {
  drop_held();
  batches_.next_epoch();
}

void RowStream::offer_filler(const Delivery& delivery) {
  if (!filler_.empty()) return;
  std::vector<Tensor> samples;
  for (const Batch& batch : delivery.outputs) samples.push_back(clone(batch[0]));
  filler_ = std::move(samples);
}

Delivery RowStream::filler() {
  if (filler_.empty()) {
    const Cursor here = batches_.cursor();
    seek_epoch(start_of(here.batch.epoch_idx, here.tail));
    try {
      if (const Delivery* first = batches_.peek()) offer_filler(*first);
    } catch (...) {
      batches_.seek(here);
      throw;
    }
    batches_.seek(here);
  }
  if (filler_.empty()) fail("a pipeline's source has no data, so there is nothing to pad with");
  // A copy, as with a batch size of 1 stacking would hand out the filler itself.
  Delivery delivery;
  for (const Tensor& sample : filler_) delivery.outputs.emplace_back(std::vector{clone(sample)});
  return delivery;
}

void RowStream::pass_filled_step() {
  Cursor cursor = batches_.cursor();
  ++cursor.batch.iteration;
  batches_.seek(cursor);
}

}  // namespace feedline
