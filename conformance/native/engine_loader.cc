#include "native/engine_loader.h"

#include <algorithm>

#include "native/sources.h"

namespace feedline::conformance {
namespace {

constexpr auto kReader = "Reader";

std::vector<Node> read_files(const Workload& workload, int shard) {
  const auto file = call("readers.file", {},
                         {{"name", kReader},
                          {"file_list", workload.file_list},
                          {"random_shuffle", workload.shuffle},
                          {"shard_id", std::int64_t{shard}},
                          {"num_shards", std::int64_t{workload.shards}},
                          {"stick_to_shard", workload.stick_to_shard},
                          {"pad_last_batch", workload.pad_last_batch}});
  return {file[1], file[0]};
}

std::vector<Node> call_source(const Workload& workload) {
  SourceOptions options{.num_outputs = workload.fields.size() + (workload.echo ? 1 : 0),
                        .parallel = workload.workers > 0 || workload.force_parallel,
                        .prefetch_queue_depth = workload.source_depth};
  for (const std::string& layout : workload.layouts) options.outputs.push_back({layout});
  return external_source(make_source(workload), options);
}

std::shared_ptr<Pipeline> make_pipeline(const Workload& workload, int shard) {
  auto outputs =
      workload.source == SourceKind::kFiles ? read_files(workload, shard) : call_source(workload);
  if (workload.on_gpu) outputs[0] = outputs[0].gpu();
  return std::make_shared<Pipeline>(
      outputs,
      PipelineOptions{.batch_size = static_cast<int>(workload.batch_size),
                      .num_threads = 2,
                      // As in real scripts, each rank has a seed of its own.
                      .seed = workload.seed + shard,
                      .prefetch_queue_depth = workload.depth,
                      .num_workers = workload.workers,
                      .start_method = workload.start == Start::kFork ? StartMethod::kFork
                                                                     : StartMethod::kSpawn});
}

IteratorOptions iterator_options(const Workload& workload, Pipeline& first) {
  constexpr std::array kPolicies{LastBatchPolicy::kFill, LastBatchPolicy::kDrop,
                                 LastBatchPolicy::kPartial};
  IteratorOptions options{.policy = kPolicies[static_cast<std::size_t>(workload.policy)],
                          .trim = !workload.count_padding};
  if (workload.epoch_end == EpochEnd::kReader) {
    options.reader_name = kReader;
  } else {
    first.build();
    options.size = first.reader(kReader).epoch_size_padded;
    options.last_batch_padded = workload.pad_last_batch;
  }
  return options;
}

Id id_of(const Tensor& sample) {
  switch (sample.dtype()) {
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

/// Appends a row to the batch's last output.
void describe_row(const Tensor& row, Batch& batch) {
  if (batch.outputs.size() == 1) batch.ids.push_back(id_of(row));
  batch.outputs.back().shapes.emplace_back(row.shape().begin(), row.shape().end());
  batch.outputs.back().checksums.push_back(checksum(row.data(), row.bytes()));
}

}  // namespace

EngineLoader::EngineLoader(const Workload& workload) : workload_(workload) {
  for (int shard = 0; shard < workload.shards; ++shard) {
    pipelines_.push_back(make_pipeline(workload, shard));
  }
  if (workload.epoch_end != EpochEnd::kSource) {
    iterator_ = std::make_unique<Iterator>(pipelines_, iterator_options(workload, *pipelines_[0]));
  }
}

Reply EngineLoader::answer(Call call) {
  Pipeline& pipeline = *pipelines_[0];
  Reply reply;
  switch (call) {
    case Call::kStartWorkers:
      pipeline.start_workers();
      break;
    case Call::kBuild:
      pipeline.build();
      break;
    case Call::kNext:
      return iterator_ ? step_iterator() : run_pipeline();
    case Call::kReset:
      iterator_ ? iterator_->reset() : pipeline.reset();
      break;
    case Call::kLength:
      if (iterator_) reply.length = iterator_->steps();
      break;
    default:
      reply.workers = pipeline.worker_pids();
      if (call == Call::kPool) reply.started = !reply.workers.empty();
      if (call == Call::kStopWorkers) pipeline.stop_workers();
  }
  return reply;
}

Reply EngineLoader::run_pipeline() {
  const auto outputs = pipelines_[0]->run();
  if (!outputs) return {.outcome = Outcome::kStop};
  Batch batch;
  for (const auto& output : std::span(*outputs).first(workload_.fields.size())) {
    batch.outputs.push_back({std::string(name_of(output.dtype())), output.layout()});
    for (const Tensor& row : output) describe_row(row, batch);
  }
  if (workload_.echo) {
    for (const Tensor& told : outputs->back()) {
      std::ranges::copy(told.values<std::int64_t>(), batch.positions.emplace_back().begin());
    }
  }
  return {.batches = {std::move(batch)}};
}

Reply EngineLoader::step_iterator() {
  const auto step = iterator_->next();
  if (!step) return {.outcome = Outcome::kStop};
  Reply reply;
  for (int rank = 0; const StepPart& part : *step) {
    Batch batch{.rank = rank++, .pad = workload_.count_padding ? part.pad : 0};
    for (const Tensor& output : part.outputs) {
      batch.outputs.push_back({std::string(name_of(output.dtype()))});
      for (std::int64_t row = 0; row < output.shape()[0]; ++row) {
        describe_row(output.row(row), batch);
      }
    }
    reply.batches.push_back(std::move(batch));
  }
  return reply;
}

}  // namespace feedline::conformance
