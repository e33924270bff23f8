#include "engine/sources/producer.h"

#include "base/fail.h"
#include "engine/sources/definition.h"

namespace feedline {

void RowWriter::add(std::size_t output, const TensorView& sample) {
  if (output >= counts_.size()) {
    fail<ErrorKind::kIndex>("the source wrote to output {}, but has only {}", output,
                            counts_.size());
  }
  if (counts_[output] == batch_size_) {
    fail("the source gave more samples than the batch size, {}", batch_size_);
  }
  limit_.check(sample.dtype, sample.shape);
  store(output, counts_[output], sample);
  ++counts_[output];
}

void RowWriter::end_call(bool batched) {
  for (std::size_t output = 0; output < counts_.size(); ++output) {
    const std::size_t written = counts_[output] - rows_;
    if (written == 0) fail("the source gave no sample for output {}", output);
    if (!batched && written != 1) fail("a per-sample source gave {} samples at once", written);
    if (counts_[output] != counts_[0]) {
      fail("the source gave {} samples for output 0 but {} for output {}", counts_[0], written,
           output);
    }
  }
  rows_ = counts_[0];
}

bool Producer::produce(const Range& range, Chosen chosen, RowWriter& out) {
  const auto* iterable = std::get_if<Iterable>(&source_.callback);
  if (range.generation != generation_) {
    generation_ = range.generation;
    if (iterable != nullptr && iterable->cycle != Iterable::Cycle::kNo) next_ = nullptr;
    exhausted_ = false;
  }
  const bool batched = is_batched(source_);
  do {
    out.begin_call();
    if (!(iterable != nullptr ? advance(*iterable, out) : call(range, chosen, out))) return false;
    out.end_call(batched);
  } while (!batched && out.rows() < range.count);
  return true;
}

bool Producer::call(const Range& range, Chosen chosen, RowWriter& out) {
  if (const auto* batch = std::get_if<BatchCallback>(&source_.callback)) {
    return (*batch)(range.batch, out);
  }
  const auto row = static_cast<std::int64_t>(range.first + out.rows());
  const auto batch_size = static_cast<std::int64_t>(out.batch_size());
  const SampleInfo info{.idx_in_epoch = chosen.empty() ? range.batch.iteration * batch_size + row
                                                       : chosen[out.rows()],
                        .idx_in_batch = row,
                        .iteration = range.batch.iteration,
                        .epoch_idx = range.batch.epoch_idx};
  if (std::get<SampleCallback>(source_.callback)(info, out)) return true;
  if (chosen.empty()) return false;
  fail("the source stopped at sample {}, but its `order` takes that to be one of its samples",
       info.idx_in_epoch);
}

bool Producer::advance(const Iterable& iterable, RowWriter& out) {
  if (exhausted_) return false;
  if (!next_) next_ = iterable.start();
  if (next_(out)) return true;
  // Only once: an iterable that is empty, or cannot restart, must not spin for ever.
  if (iterable.cycle == Iterable::Cycle::kQuiet) {
    next_ = iterable.start();
    out.begin_call();
    if (next_(out)) return true;
  }
  exhausted_ = true;
  return false;
}

}  // namespace feedline
