#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "engine/executor/delivery.h"
#include "engine/executor/job_context.h"

namespace feedline {

/// Keeps account of skipped samples, and decides when there are too many. For the caller's thread.
class SkipLog {
 public:
  SkipLog(const JobContext& context, std::function<void(const std::string&)> warn)
      : context_(context), warn_(std::move(warn)) {}

  /// Call once per batch, in order. Fills a batch that has no good row from an earlier one, and
  /// throws Error if that is impossible or the limits have been passed.
  void review(Delivery& delivery);

  const std::vector<SkippedSample>& samples() const { return samples_; }

 private:
  bool too_many() const;
  void stand_in_for(Delivery& delivery);

  const JobContext& context_;
  std::function<void(const std::string&)> warn_;
  std::vector<SkippedSample> samples_;
  std::unordered_set<std::string> names_;
  std::int64_t rows_read_ = 0;
  std::int64_t rows_failed_ = 0;
  /// One good sample per output, kept because an external source cannot be asked for another.
  std::vector<Tensor> spare_;
};

}  // namespace feedline
