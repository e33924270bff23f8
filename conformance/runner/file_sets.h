#pragma once

#include <filesystem>
#include <mutex>

#include "history/workload.h"

namespace feedline::conformance {

/// The files of a run's workloads, in a temporary folder that goes with this object. Thread-safe.
class FileSets {
 public:
  FileSets();
  ~FileSets();
  FileSets(const FileSets&) = delete;
  FileSets& operator=(const FileSets&) = delete;

  /// A list of the workload's files, as Workload::file_list describes it. Workloads with the same
  /// data share them.
  std::filesystem::path list_for(const Workload& workload);

 private:
  std::filesystem::path root_;
  std::mutex mutex_;
};

}  // namespace feedline::conformance
