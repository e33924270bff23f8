#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "history/history.h"
#include "planted/plan.h"
#include "planted/pool.h"

namespace feedline::conformance {

/// Plans each epoch, and loads its steps itself or through a pool.
class ModelLoader {
 public:
  /// `cuda` tracks whether the process has initialised CUDA. It must outlive the loader.
  ModelLoader(Workload workload, bool& cuda);

  /// The first call is "open".
  Reply answer(const Request& request);

 private:
  Reply start_workers();
  Reply next();
  Reply fetch();
  Reply peek();
  void keep(const Batch& batch);
  void start_epoch(const Request& request);
  Reply save() const;
  Reply restore(const std::string& state);

  void seek(std::int64_t epoch, std::int64_t step, std::int64_t consumed = 0);
  std::int64_t rows_in_a_step() const { return workload_.batch_size * workload_.ranks; }
  Event task(std::int64_t step) const;
  bool restarts() const;

  Workload workload_;
  bool& cuda_;
  std::optional<Pool> pool_;
  Plan plan_;
  std::int64_t epoch_ = 0;
  std::int64_t step_ = 0;
  /// The rows of all ranks that came before an elastic loader's plan.
  std::int64_t consumed_ = 0;
  bool after_break_ = false;
  /// The step that the last restore resumed at.
  std::optional<std::int64_t> restored_step_;
  std::vector<std::shared_ptr<Batch>> held_;
  std::vector<std::string> skipped_;
  std::vector<Payload> cache_;
};

}  // namespace feedline::conformance
