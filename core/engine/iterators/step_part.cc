#include "engine/iterators/step_part.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "feedline/gpu.h"

namespace feedline {
namespace {

Tensor stack_texts(const Batch& batch, std::size_t rows) {
  const std::size_t width = std::ranges::max(batch, {}, &Tensor::bytes).bytes();
  Tensor stacked = Tensor::allocate(
      DType::kUInt8,
      Shape{static_cast<std::int64_t>(width)}.stacked(static_cast<std::int64_t>(rows)),
      "N" + batch.layout());
  std::fill_n(stacked.data(), stacked.bytes(), kTextFiller);
  for (std::size_t row = 0; row < rows; ++row) {
    const Tensor text = to_host(batch[std::min(row, batch.size() - 1)]);
    std::copy_n(text.data(), text.bytes(), stacked.data() + row * width);
  }
  return stacked;
}

Tensor stack_rows(const Batch& batch, std::size_t rows) {
  if (batch.layout() == kTextLayout && batch.dtype() == DType::kUInt8)
    return stack_texts(batch, rows);
  if (rows <= batch.size()) return batch.as_tensor().first_rows(rows);
  std::vector<Tensor> samples(batch.begin(), batch.end());
  samples.resize(rows, batch[batch.size() - 1]);
  return Batch(std::move(samples)).as_tensor();
}

}  // namespace

StepPart stack(const Delivery& delivery, const PartShape& shape) {
  StepPart part;
  for (const Batch& batch : delivery.outputs) {
    try {
      part.outputs.push_back(stack_rows(batch, static_cast<std::size_t>(shape.rows)));
    } catch (const Error& error) {
      fail("output {} of the pipeline: {}", part.outputs.size(), error.what());
    }
  }
  if (!delivery.samples.empty()) {
    const auto samples =
        part.samples.emplace(Tensor::allocate(DType::kInt64, {shape.rows})).values<std::int64_t>();
    for (std::size_t row = 0; row < samples.size(); ++row) {
      samples[row] = delivery.samples[std::min(row, delivery.samples.size() - 1)];
    }
  }
  if (!shape.with_valid) return part;

  const auto valid =
      part.valid.emplace(Tensor::allocate(DType::kBool, {shape.rows})).values<bool>();
  std::ranges::fill(valid, false);
  std::fill_n(valid.begin(), shape.data_rows, true);
  for (const Delivery::Skip& skip : delivery.skips) {
    if (skip.row < valid.size()) valid[skip.row] = false;
  }
  return part;
}

std::vector<Tensor*> tensors_of(StepPart& part) {
  std::vector<Tensor*> tensors;
  for (Tensor& output : part.outputs) tensors.push_back(&output);
  if (part.valid) tensors.push_back(&*part.valid);
  if (part.samples) tensors.push_back(&*part.samples);
  return tensors;
}

Step clone(Step step) {
  for (StepPart& part : step) {
    for (Tensor* tensor : tensors_of(part)) *tensor = clone(*tensor);
  }
  return step;
}

}  // namespace feedline
