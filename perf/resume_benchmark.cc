// How long it takes to open a long file list, and to resume anywhere in it.

#include <benchmark/benchmark.h>
#include <fmt/os.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "feedline/pipeline.h"

namespace feedline {
namespace {

namespace fs = std::filesystem;

constexpr int kBatchSize = 250;

/// A list in a temporary folder. Its lines are as long as ImageNet-21k's, and name real files only
/// if `readable`.
class FileList {
 public:
  FileList(std::int64_t lines, bool readable)
      : folder_(fs::temp_directory_path() / fmt::format("feedline-list-{}-{}", getpid(), lines)) {
    fs::create_directory(folder_);
    fmt::output_file((folder_ / "sample").string()).print("x");
    auto list = fmt::output_file(path());
    for (std::int64_t i = 0; i < lines; ++i) {
      if (readable) {
        list.print("sample {}\n", i);
      } else {
        list.print("n{0:08}/n{0:08}_{1}.JPEG {0}\n", i / 650, i);
      }
    }
  }
  ~FileList() { fs::remove_all(folder_); }
  FileList(const FileList&) = delete;
  FileList& operator=(const FileList&) = delete;

  std::unique_ptr<Pipeline> open() const {
    auto pipeline = std::make_unique<Pipeline>(
        call("readers.file", {}, {{"file_list", path()}, {"random_shuffle", true}}),
        PipelineOptions{.batch_size = kBatchSize, .num_threads = 2, .seed = 1});
    pipeline->build();
    return pipeline;
  }

 private:
  std::string path() const { return folder_ / "list.txt"; }

  fs::path folder_;
};

/// From restore() to the first batch, in a pipeline that has just been built.
void resume(benchmark::State& state) {
  const FileList list(1'281'167, true);
  const auto original = list.open();
  for (std::int64_t rows = 0; rows < state.range(0); rows += kBatchSize) original->run();
  const std::string checkpoint = original->checkpoint();

  std::unique_ptr<Pipeline> pipeline;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    pipeline = list.open();
    state.ResumeTiming();
    pipeline->restore(checkpoint);
    benchmark::DoNotOptimize(pipeline->run());
  }
  state.counters["checkpoint_bytes"] = static_cast<double>(checkpoint.size());
}

/// Up to the first checkpoint, which hashes the list.
void open_list(benchmark::State& state) {
  const FileList list(state.range(0), false);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(list.open()->checkpoint());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

BENCHMARK(resume)->Arg(0)->Arg(1'000'000)->Iterations(20)->Unit(benchmark::kMillisecond);
BENCHMARK(open_list)->Arg(14'000'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace feedline
