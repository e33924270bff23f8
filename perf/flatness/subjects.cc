// What measure.py watches: `flatness_subjects reader|source|pipelines ROUNDS PER_ROUND`. After each
// round it prints a line, and waits for one.

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "feedline/pipeline.h"
#include "feedline/source.h"

namespace {

using namespace feedline;

constexpr int kBatchSize = 50;
constexpr std::int64_t kEpochSize = 20 * kBatchSize;
constexpr std::int64_t kLongest = 40'000;

/// Scattered over both sides of the size from which buffers are pooled.
std::int64_t length_of(std::int64_t id) { return 1 + id * 7919 % kLongest; }

/// Sizes differ from epoch to epoch too.
Source ragged_source(std::int64_t size) {
  const auto write = [size, bytes = std::vector<std::uint8_t>(kLongest)](const SampleInfo& info,
                                                                         SampleWriter& out) {
    if (info.idx_in_epoch >= size) return false;
    out.add(0,
            TensorView::of(bytes.data(), {length_of(info.epoch_idx * size + info.idx_in_epoch)}));
    return true;
  };
  return {.callback = SampleCallback(write), .recipe = std::to_string(size)};
}

/// In the working folder.
std::vector<Node> ragged_files() {
  std::filesystem::create_directories("files/class");
  for (std::int64_t id = 0; id < kEpochSize; ++id) {
    std::ofstream(fmt::format("files/class/{}.jpg", id)) << std::string(length_of(id), 'x');
  }
  return call("readers.file", {}, {{"file_root", "files"}, {"random_shuffle", true}});
}

void in_rounds(int rounds, const std::function<void()>& round) {
  for (std::string line; rounds > 0; --rounds) {
    round();
    std::cout << '\n' << std::flush;
    if (!std::getline(std::cin, line)) return;
  }
}

void stream(const Node& data, int rounds, int samples) {
  Pipeline pipeline(call("copy", {data}),
                    {.batch_size = kBatchSize, .num_threads = 2, .num_workers = 2});
  in_rounds(rounds, [&] {
    for (int left = samples; left > 0;) {
      if (const auto outputs = pipeline.run()) {
        left -= static_cast<int>(outputs->front().size());
      } else {
        pipeline.reset();
      }
    }
  });
}

/// Drops them unused, mid-epoch and at the epoch's end in turn.
void build_and_drop(int rounds, int pipelines) {
  int built = 0;
  in_rounds(rounds, [&] {
    for (int i = 0; i < pipelines; ++i, ++built) {
      Pipeline pipeline(
          call("copy", external_source(ragged_source(16), {.parallel = true})),
          {.batch_size = 4,
           .num_threads = 2,
           .num_workers = 2,
           .start_method = built % 5 == 0 ? StartMethod::kSpawn : StartMethod::kFork});
      pipeline.build();
      if (built % 3 == 1) pipeline.run();
      while (built % 3 == 2 && pipeline.run()) continue;
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    serve_if_worker([](const std::string& size) { return ragged_source(std::stoll(size)); });
    const std::string subject = argc == 4 ? argv[1] : "";
    if (subject == "reader") {
      stream(ragged_files()[0], std::stoi(argv[2]), std::stoi(argv[3]));
    } else if (subject == "source") {
      stream(external_source(ragged_source(kEpochSize), {.parallel = true})[0], std::stoi(argv[2]),
             std::stoi(argv[3]));
    } else if (subject == "pipelines") {
      build_and_drop(std::stoi(argv[2]), std::stoi(argv[3]));
    } else {
      throw std::invalid_argument("run this through perf/flatness/measure.py");
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
