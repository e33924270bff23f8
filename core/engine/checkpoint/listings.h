#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/graph/plan.h"

namespace feedline {

/// Switches a plan's readers between today's listings and those of checkpoint format 1, which took
/// fewer files from a folder. A job that is resumed keeps the data set that it began with.
class Listings {
 public:
  /// The plan must outlive this.
  Listings(Plan& plan, std::int64_t batch_size) : plan_(plan), batch_size_(batch_size) {}

  bool of_format_1() const { return of_format_1_; }
  /// Does nothing if the two are the same. Requires an instantiated plan that no job is using.
  void swap();

 private:
  struct Spare {
    PlannedCall* planned;
    std::unique_ptr<Operator> reader;
    std::shared_ptr<const SampleOrder> order;
  };

  Plan& plan_;
  std::int64_t batch_size_;
  /// The listings that are not in use.
  std::vector<Spare> spares_;
  bool of_format_1_ = false;
};

}  // namespace feedline
