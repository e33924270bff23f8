#include "engine/iterators/step_part.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/fail.h"
#include "feedline/gpu.h"

namespace feedline {
namespace {

Tensor stack_rows(const Batch& batch, std::size_t rows) {
  if (rows <= batch.size()) return batch.as_tensor().first_rows(rows);
  std::vector<Tensor> samples(batch.begin(), batch.end());
  samples.resize(rows, batch[batch.size() - 1]);
  return Batch(std::move(samples)).as_tensor();
}

void add_ragged(StepPart& part, std::vector<Tensor> samples) {
  const std::size_t output = part.outputs.size();
  part.outputs.push_back(Tensor::allocate(DType::kInt64, {std::ssize(samples)}));
  const auto indices = part.outputs[output].values<std::int64_t>();
  std::iota(indices.begin(), indices.end(), 0);
  part.ragged[output] = std::move(samples);
}

}  // namespace

StepPart stack(const Delivery& delivery, const PartShape& shape,
               const std::set<std::size_t>& ragged) {
  StepPart part;
  for (const Batch& batch : delivery.outputs) {
    if (ragged.contains(part.outputs.size()) || batch.layout() == kTextLayout) {
      std::vector<Tensor> samples(batch.begin(), batch.end());
      samples.resize(std::min<std::size_t>(samples.size(), shape.rows));
      while (std::ssize(samples) < shape.rows) samples.push_back(clone(samples.back()));
      add_ragged(part, std::move(samples));
      continue;
    }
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

std::vector<Tensor> StepPart::ragged_rows(std::size_t output) const {
  std::vector<Tensor> rows;
  for (const std::int64_t index : outputs.at(output).values<std::int64_t>()) {
    rows.push_back(ragged.at(output).at(index));
  }
  return rows;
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
    for (auto& [output, samples] : part.ragged) {
      for (Tensor& sample : samples) sample = clone(sample);
    }
  }
  return step;
}

}  // namespace feedline
