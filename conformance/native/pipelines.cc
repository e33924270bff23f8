#include "native/pipelines.h"

#include <algorithm>

#include "native/sources.h"

namespace feedline::conformance {
namespace {

constexpr auto kReader = "Reader";

std::vector<Node> read_files(const Workload& workload, int shard) {
  ArgumentMap arguments{{"name", kReader},
                        {"random_shuffle", workload.shuffle && !workload.shuffle_all},
                        {"shuffle_after_epoch", workload.shuffle_all},
                        {"shard_id", std::int64_t{shard}},
                        {"num_shards", std::int64_t{workload.shards * workload.ranks}},
                        {"stick_to_shard", workload.stick_to_shard},
                        {"pad_last_batch", workload.pad_last_batch}};
  if (workload.coco) {
    arguments["file_root"] = workload.file_list.substr(0, workload.file_list.rfind('/'));
    arguments["annotations_file"] = workload.file_list;
    arguments["image_ids"] = true;
  } else {
    arguments["file_list"] = workload.file_list;
  }
  const auto file = call(workload.coco ? "readers.coco" : "readers.file", {}, arguments);
  if (workload.fields.size() == 1) return {file.back()};
  return {file.back(), file.front()};
}

std::vector<Node> call_source(const Workload& workload) {
  const bool has_extra = workload.echo || workload.draws == Draws::kSource;
  SourceOptions options{.num_outputs = workload.fields.size() + (has_extra ? 1 : 0),
                        .parallel = workload.workers > 0 || workload.force_parallel,
                        .prefetch_queue_depth = workload.source_depth};
  for (const std::string& layout : workload.layouts) options.outputs.push_back({layout});
  return external_source(make_source(workload), options);
}

std::vector<Node> call_two_sources(const Workload& workload) {
  Workload longer = workload;
  longer.size += workload.longer_by;
  longer.fields = {workload.fields.front()};
  Workload shorter = workload;
  shorter.fields = {workload.fields.back()};
  return {call_source(longer)[0], call_source(shorter)[0]};
}

std::vector<Node> make_graph(const Workload& workload, int shard) {
  std::vector<Node> outputs;
  if (workload.exact || workload.source == SourceKind::kFiles) {
    outputs = read_files(workload, shard);
  } else {
    outputs = workload.longer_by > 0 ? call_two_sources(workload) : call_source(workload);
  }
  if (workload.draws == Draws::kLoader) {
    outputs.push_back(call("random.uniform", {}, {{"shape", Extents{4}}})[0]);
  }
  if (workload.on_gpu) std::ranges::transform(outputs, outputs.begin(), &Node::gpu);
  return outputs;
}

}  // namespace

Pipelines make_pipelines(const Workload& workload,
                         const std::function<void(const std::string&)>& warn) {
  Pipelines pipelines;
  for (int shard = workload.rank; shard < workload.rank + workload.shards; ++shard) {
    pipelines.push_back(std::make_shared<Pipeline>(
        make_graph(workload, shard),
        PipelineOptions{.batch_size = static_cast<int>(workload.batch_size),
                        .num_threads = 2,
                        // As in real scripts, each rank has a seed of its own.
                        .seed = workload.seed + shard,
                        .prefetch_queue_depth = workload.depth,
                        .num_workers = workload.workers,
                        .start_method = workload.start == Start::kFork ? StartMethod::kFork
                                                                       : StartMethod::kSpawn,
                        .on_error = workload.skip_bad ? OnError::kSkip : OnError::kRaise,
                        .hooks = {.warn = warn}}));
  }
  return pipelines;
}

std::unique_ptr<Iterator> make_iterator(const Workload& workload, const Pipelines& pipelines) {
  if (!workload.exact && workload.epoch_end == EpochEnd::kSource) return nullptr;
  constexpr std::array kPolicies{LastBatchPolicy::kFill, LastBatchPolicy::kDrop,
                                 LastBatchPolicy::kPartial};
  IteratorOptions options{.policy = workload.exact
                                        ? LastBatchPolicy::kMask
                                        : kPolicies[static_cast<std::size_t>(workload.policy)],
                          .trim = !workload.count_padding};
  if (workload.exact || workload.epoch_end == EpochEnd::kReader) {
    options.reader_name = kReader;
  } else {
    pipelines[0]->build();
    const ReaderMeta reader = pipelines[0]->reader(kReader);
    options.size =
        workload.epoch_end == EpochEnd::kSize ? reader.epoch_size_padded : reader.epoch_size;
    options.last_batch_padded = workload.pad_last_batch;
  }
  return std::make_unique<Iterator>(pipelines, options);
}

}  // namespace feedline::conformance
