#include "iterators/lane.h"

#include <utility>

#include "base/fail.h"
#include "feedline/gpu.h"

namespace feedline {

void Lane::offer_filler(const Delivery& delivery) {
  if (!filler_.empty()) return;
  std::vector<Tensor> samples;
  for (const Batch& batch : delivery.outputs) samples.push_back(clone(batch[0]));
  filler_ = std::move(samples);
}

Delivery Lane::filler() {
  if (filler_.empty()) {
    const Cursor here = stream_.cursor();
    stream_.seek_epoch(here.batch.epoch_idx, true);
    try {
      if (const Delivery* first = stream_.peek()) offer_filler(*first);
    } catch (...) {
      stream_.seek(here);
      throw;
    }
    stream_.seek(here);
  }
  if (filler_.empty()) fail("a pipeline's source has no data, so there is nothing to pad with");
  // A copy, as with a batch size of 1 stacking would hand out the filler itself.
  Delivery delivery;
  for (const Tensor& sample : filler_) delivery.outputs.emplace_back(std::vector{clone(sample)});
  return delivery;
}

void Lane::pass_filled_step() {
  Cursor cursor = stream_.cursor();
  ++cursor.batch.iteration;
  stream_.seek(cursor);
}

void Lane::reopen() {
  Cursor cursor = stream_.cursor();
  cursor.ended = false;
  stream_.seek(cursor);
}

}  // namespace feedline
