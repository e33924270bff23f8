#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace feedline::perf {

inline constexpr std::int64_t kSeed = 7;

/// What all the variants of one run share.
struct Workload {
  std::string folder;
  int batch_size = 50;
  int threads = 2;
  int workers = 2;
  int prefetch = 2;
  int source_prefetch = 1;
  int devices = 1;
  /// The first is warm-up.
  std::int64_t epochs = 0;
  /// Per epoch.
  std::int64_t iterations = 0;
};

struct Images {
  std::vector<std::string> paths;
  std::vector<std::int64_t> labels;
};

/// Every image under `folder`, in a fixed order, labelled by the rank of its own folder.
Images list_images(const std::string& folder);

}  // namespace feedline::perf
