#include "native/describe.h"

#include <algorithm>

#include "feedline/gpu.h"

namespace feedline::conformance {
namespace {

Id id_of(const Tensor& sample) {
  switch (sample.dtype()) {
    case DType::kUInt8:
      return sample.values<std::uint8_t>()[0];
    case DType::kInt16:
      return sample.values<std::int16_t>()[0];
    case DType::kInt32:
      return sample.values<std::int32_t>()[0];
    case DType::kFloat32:
      return static_cast<Id>(sample.values<float>()[0]);
    case DType::kFloat64:
      return static_cast<Id>(sample.values<double>()[0]);
    default:
      return sample.values<Id>()[0];
  }
}

void describe_row(const Workload& workload, std::size_t output, std::size_t index,
                  const Tensor& row, Batch& batch) {
  if (output == 0) batch.ids.push_back(id_of(row));
  if (output < workload.fields.size()) {
    batch.outputs[output].shapes.emplace_back(row.shape().begin(), row.shape().end());
    batch.outputs[output].checksums.push_back(checksum(row.data(), row.bytes()));
  } else if (workload.echo) {
    std::ranges::copy(row.values<std::int64_t>(), batch.positions.emplace_back().begin());
  } else if (workload.draws == Draws::kSource) {
    batch.draws.push_back({row.values<std::int64_t>()[0]});
  } else {
    batch.draws.resize(batch.ids.size());
    batch.draws.at(index).push_back(checksum(row.data(), row.bytes()));
  }
}

Batch describe_outputs(const Workload& workload, const Outputs& outputs) {
  Batch batch;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    batch.outputs.push_back({std::string(name_of(outputs[i].dtype())), outputs[i].layout()});
    for (std::size_t index = 0; const Tensor& row : to_host(outputs[i])) {
      describe_row(workload, i, index++, row, batch);
    }
  }
  batch.outputs.resize(workload.fields.size());
  return batch;
}

Batch describe_part(const Workload& workload, const StepPart& part, int rank) {
  Batch batch{.rank = rank, .pad = workload.count_padding ? part.pad : 0};
  for (std::size_t i = 0; i < part.outputs.size(); ++i) {
    const Tensor output = to_host(part.outputs[i]);
    batch.outputs.push_back({std::string(name_of(output.dtype()))});
    for (std::int64_t row = 0; row < output.shape()[0]; ++row) {
      describe_row(workload, i, row, output.row(row), batch);
    }
  }
  batch.outputs.resize(workload.fields.size());
  if (part.valid) std::ranges::copy(part.valid->values<bool>(), std::back_inserter(batch.valid));
  return batch;
}

}  // namespace

std::vector<Batch> describe(const Workload& workload, const Given& given) {
  if (const auto* outputs = std::get_if<Outputs>(&given)) {
    return {describe_outputs(workload, *outputs)};
  }
  std::vector<Batch> batches;
  for (const StepPart& part : std::get<Step>(given)) {
    batches.push_back(describe_part(workload, part, static_cast<int>(batches.size())));
  }
  return batches;
}

}  // namespace feedline::conformance
