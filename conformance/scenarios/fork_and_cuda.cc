#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

void start_all_then_build(std::vector<Loader>& loaders) {
  for (Loader& loader : loaders) loader.call(Call::kStartWorkers);
  for (Loader& loader : loaders) loader.call(Call::kBuild);
}

void four_pairs(Session& session, const Workload& workload) {
  std::vector<Loader> loaders;
  for (Workload pair = workload; pair.seed < 4; ++pair.seed) {
    loaders.emplace_back(session, pair);
    loaders.emplace_back(session, pair);
  }
  start_all_then_build(loaders);
  for (int step = 0; step < 40; ++step) {
    for (Loader& loader : loaders) loader.take(1);
  }
}

void beside_serial(Session& session, const Workload& workload) {
  Workload serial = workload;
  serial.workers = 0;
  std::vector<Loader> loaders{{session, serial}, {session, workload}};
  start_all_then_build(loaders);
  for (Loader& loader : loaders) loader.run_epochs(1);
}

void start_then_run(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  if (loader.call(Call::kStartWorkers)) loader.run_epochs(1);
}

void after_gpu_loader(Session& session, const Workload& workload) {
  Loader(session, {.size = 1, .on_gpu = true}).call(Call::kBuild);
  start_then_run(session, workload);
}

void after_framework(Session& session, const Workload& workload) {
  session.call({Call::kInitCuda});
  start_then_run(session, workload);
}

void before_framework(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  loader.call(Call::kStartWorkers);
  session.call({Call::kInitCuda});
  loader.run_epochs(1);
}

void inspect_pool(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  if (loader.call(Call::kBuild) && loader.call(Call::kPool) && loader.finish_epoch()) {
    loader.call(Call::kStopWorkers);
  }
}

Scenario with_cuda(const char* name, const char* summary, decltype(Scenario::script) script) {
  return {
      .name = name,
      .summary = summary,
      .workload = {.size = 20, .batch_size = 4, .workers = 1},
      .axes = {vary("start", &Workload::start, {Start::kFork, Start::kSpawn})},
      .promises = {Promise::kOrder},
      .script = script,
      .uses_cuda = true,
      .gpu_forks = GpuForks::kAll,
  };
}

void set_dtype(Workload& workload, Element dtype) { workload.fields[0].dtype = dtype; }

std::vector<Scenario> fork_and_cuda() {
  using enum SourceKind;
  return {
      {
          .name = "fork-and-cuda/pairs",
          .summary = "Eight forked loaders live together, and agree in pairs",
          .workload = {.size = 500, .shuffle = true, .batch_size = 10, .workers = 4},
          .promises = {Promise::kAgreement, Promise::kCoverage},
          .script = four_pairs,
          .gpu_forks = GpuForks::kAll,
      },
      {
          .name = "fork-and-cuda/equals-serial",
          .summary = "Forked workers give what the caller's own thread does",
          .workload = {.size = 250, .fields = {{.shape = {4, 5}}}},
          .axes = {{"source",
                    {{"sample", [](Workload&) {}},
                     {"iterable",
                      [](Workload& workload) {
                        workload.source = kIterable;
                        workload.batched = true;
                      }}}},
                   vary("dtype", set_dtype, {Element::kFloat32, Element::kInt16}),
                   vary("W", &Workload::workers, {1, 3, 4}),
                   vary("B", &Workload::batch_size, {1, 16, 150, 250})},
          .promises = {Promise::kAgreement, Promise::kOrder},
          .script = beside_serial,
          .gpu_forks = GpuForks::kAll,
      },
      with_cuda("fork-and-cuda/after-pipeline",
                "Once a pipeline has initialised CUDA, fork is refused and spawn works",
                after_gpu_loader),
      with_cuda("fork-and-cuda/after-framework",
                "Once a framework has initialised CUDA, fork is refused and spawn works",
                after_framework),
      with_cuda("fork-and-cuda/before-framework",
                "Workers started before CUDA is initialised go on working", before_framework),
      {
          .name = "fork-and-cuda/gpu-tensor",
          .summary = "A worker that returns a GPU tensor gets an error that says so",
          .workload = {.size = 12, .batch_size = 4, .workers = 2},
          .axes = {vary("mishap", &Workload::mishap, {Mishap::kCudaArray, Mishap::kCudaDlpack}),
                   vary("source", &Workload::source, {kSample, kBatch})},
          .script = epochs<1>,
      },
      {
          .name = "fork-and-cuda/pool",
          .summary = "There is a pool only with workers, and closing it ends them",
          .workload = {.size = 12, .batch_size = 4},
          .axes = {vary("W", &Workload::workers, {0, 1, 4}),
                   vary("force_parallel", &Workload::force_parallel, {false, true})},
          .where = [](const Workload& w) { return w.workers == 0 || !w.force_parallel; },
          .promises = {Promise::kOrder},
          .script = inspect_pool,
      },
  };
}

const Family kForkAndCuda(fork_and_cuda);

}  // namespace
}  // namespace feedline::conformance
