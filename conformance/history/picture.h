#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace feedline::conformance {

/// What a report needs to draw the epochs around an anomaly, in a size that the history's does not
/// change. Samples lie on an axis in the order of their ids, and are counted in bins along it.
struct Picture {
  struct Bin {
    std::int64_t samples = 0;
    /// Of its first sample. Empty if that has no name, or was never seen.
    std::string name;
  };

  struct Step {
    std::int64_t number = 0;
    /// Rows of data, and rows marked as filler.
    std::int64_t rows = 0;
    std::int64_t filler = 0;
    /// Of its rows of data, or of many just the witness's; and whether each had come before.
    std::vector<std::string> names;
    std::vector<bool> repeats;
  };

  /// One rank's part of an epoch.
  struct Lane {
    int rank = 0;
    /// Whether the witness's loader gave it.
    bool witnessed = false;
    bool stopped = false;
    std::int64_t rows = 0;
    /// The number that its next step would have.
    std::int64_t end = 0;
    /// Rows by bin: a sample's first copy in the epoch, and further ones.
    std::vector<std::int64_t> firsts;
    std::vector<std::int64_t> repeats;
    /// Some of its rows, as a position in the lane and a place on the axis.
    std::vector<std::array<std::int64_t, 2>> order;
    /// Those around the witness's.
    std::vector<Step> steps;
  };

  /// An epoch of one job.
  struct Panel {
    /// Counts the history's jobs, from 0.
    std::int64_t run = 0;
    std::int64_t epoch = 0;
    /// Samples by bin, over all ranks: given more than once, and not given.
    std::vector<std::int64_t> repeated;
    std::vector<std::int64_t> absent;
    /// Whether it ran from start to end, so that what is absent is missing.
    bool whole = false;
    int ranks = 0;
    /// The first few ranks', and the witness's.
    std::vector<Lane> lanes;
  };

  std::vector<Bin> bins;
  std::vector<Panel> panels;
};

}  // namespace feedline::conformance
