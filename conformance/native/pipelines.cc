#include "native/pipelines.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "native/sources.h"

namespace feedline::conformance {
namespace {

constexpr auto kReader = "Reader";

/// The seed given to two readers, or two operators, that must make the same random choices.
constexpr std::int64_t kSharedSeed = 5;

bool needs_job_order(const Workload& workload) {
  return workload.rank_invariant || workload.elastic || !workload.weights.empty() ||
         !workload.source_sizes.empty();
}

ArgumentMap order_arguments(const Workload& workload, int shard) {
  if (needs_job_order(workload)) {
    const Weights weights = workload.weights.empty() ? Weights() : Weights(workload.weights);
    return {{"order", Order{workload.seed, workload.shuffle, weights, {}, shard, workload.ranks}}};
  }
  ArgumentMap arguments{{"random_shuffle", workload.shuffle && !workload.shuffle_all},
                        {"shuffle_after_epoch", workload.shuffle_all},
                        {"shard_id", std::int64_t{shard}},
                        {"num_shards", std::int64_t{workload.shards * workload.ranks}}};
  if (workload.stick_to_shard) arguments["stick_to_shard"] = true;
  if (workload.pad_last_batch) arguments["pad_last_batch"] = true;
  if (workload.pairing == Pairing::kReaders && !workload.shuffle_all) {
    arguments["seed"] = kSharedSeed;
  }
  return arguments;
}

/// Reads the ids with a second reader. Without `labels`, a file's label is its index.
Node read_ids_apart(const Workload& workload, int shard) {
  ArgumentMap arguments = order_arguments(workload, shard);
  arguments["files"] = std::vector(workload.size + workload.longer_by, workload.file_list);
  return call("readers.file", {}, arguments).back();
}

/// Gives only the ids, which are the labels.
Node mix_sources(const Workload& workload, ArgumentMap arguments) {
  std::vector<Node> readers;
  for (Id first = 0; const std::int64_t size : workload.source_sizes) {
    Ids labels(size);
    std::iota(labels.begin(), labels.end(), std::exchange(first, first + size));
    const ArgumentMap source{{"files", std::vector(size, workload.file_list)}, {"labels", labels}};
    std::ranges::copy(call("readers.file", {}, source), std::back_inserter(readers));
  }
  arguments["weights"] = workload.source_weights;
  return call("readers.mix", readers, arguments)[1];
}

std::vector<Node> read_files(const Workload& workload, int shard) {
  ArgumentMap arguments = order_arguments(workload, shard);
  arguments["name"] = kReader;
  if (!workload.source_sizes.empty()) return {mix_sources(workload, arguments)};
  if (workload.coco) {
    arguments["file_root"] = workload.file_list.substr(0, workload.file_list.rfind('/'));
    arguments["annotations_file"] = workload.file_list;
    arguments["image_ids"] = true;
  } else {
    arguments[workload.filing == Filing::kList ? "file_list" : "file_root"] = workload.file_list;
  }
  const auto file = call(workload.coco ? "readers.coco" : "readers.file", {}, arguments);
  if (workload.fields.size() == 1) return {file.back()};
  const bool apart = workload.pairing == Pairing::kReaders;
  return {apart ? read_ids_apart(workload, shard) : file.back(), file.front()};
}

std::vector<Node> call_source(const Workload& workload) {
  const bool has_extra = workload.echo || workload.draws == Draws::kSource;
  SourceOptions options{.num_outputs = workload.fields.size() + (has_extra ? 1 : 0),
                        .parallel = workload.workers > 0 || workload.force_parallel,
                        .prefetch_queue_depth = workload.source_depth};
  if (!workload.defaults && !gives_batches(workload)) options.drop_last = true;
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
  if (workload.pairing == Pairing::kSeeds) {
    const ArgumentMap arguments{{"size", Extents{8, 8}}, {"seed", kSharedSeed}};
    for (int copy = 0; copy < 2; ++copy) {
      outputs.push_back(call("random_resized_crop", {outputs[0]}, arguments)[0]);
    }
  } else if (workload.draws == Draws::kLoader) {
    outputs.push_back(call("random.uniform", {}, {{"shape", Extents{4}}})[0]);
  }
  if (workload.on_gpu) std::ranges::transform(outputs, outputs.begin(), &Node::gpu);
  if (workload.pairing == Pairing::kOutputs) outputs.push_back(Node(outputs.back()));
  return outputs;
}

}  // namespace

Pipelines make_pipelines(const Workload& workload,
                         const std::function<void(const std::string&)>& warn) {
  Pipelines pipelines;
  const bool twins = workload.pairing == Pairing::kPipelines;
  for (int index = 0; index < (twins ? 2 : workload.shards); ++index) {
    const int shard = workload.rank + (twins ? 0 : index);
    pipelines.push_back(std::make_shared<Pipeline>(
        make_graph(workload, shard),
        PipelineOptions{.batch_size = static_cast<int>(workload.batch_size),
                        .num_threads = 2,
                        .seed = workload.seed + (workload.defaults ? 0 : shard),
                        .prefetch_queue_depth = workload.depth,
                        .num_workers = workload.workers,
                        .start_method = workload.start == Start::kFork ? StartMethod::kFork
                                                                       : StartMethod::kSpawn,
                        // All the ranks run in this process, so no launcher sets the rank.
                        .rank = workload.defaults ? workload.rank : -1,
                        .on_error = workload.skip_bad ? OnError::kSkip : OnError::kRaise,
                        .hooks = {.warn = warn}}));
  }
  return pipelines;
}

std::unique_ptr<Iterator> make_iterator(const Workload& workload, const Pipelines& pipelines) {
  if (!workload.exact && workload.epoch_end == EpochEnd::kSource) return nullptr;
  constexpr std::array kPolicies{LastBatchPolicy::kFill, LastBatchPolicy::kDrop,
                                 LastBatchPolicy::kPartial};
  IteratorOptions options{.trim = !workload.count_padding};
  if (!workload.defaults) {
    options.policy = workload.exact ? LastBatchPolicy::kMask
                                    : kPolicies[static_cast<std::size_t>(workload.policy)];
  }
  if (workload.epoch_end == EpochEnd::kUntold) {
    return std::make_unique<Iterator>(pipelines, options);
  }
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
