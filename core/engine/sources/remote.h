#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/sources/fetch.h"
#include "engine/sources/producer.h"
#include "engine/workers/worker.h"

// How ranges of samples are asked of a worker, and how they come back.
namespace feedline {

struct RangeRequest {
  /// One or more consecutive ranges, each `seeded_rows` long and with a seed of its own.
  Range range;
  /// The source's place among the pipeline's.
  std::uint64_t source = 0;
  std::uint64_t outputs = 0;
  std::uint64_t batch_size = 0;
  std::uint64_t seeded_rows = 0;
  /// Seeds are derived from this and the range's place in the data.
  std::uint64_t key = 0;
  /// The place of a one-pass source's batch: how many came before it.
  std::optional<std::uint64_t> ordinal;
  /// Under the job's order, the place of the batch's first row. Each row then has its own seed.
  std::optional<std::uint64_t> first_place;
  std::uint64_t place_stride = 1;
  SampleLimit limit;
};

std::string encode_request(const RangeRequest& request, Chosen chosen, const std::string& recipe);

struct RangeResult {
  /// The samples point into the reply's memory, and keep it alive.
  Rows rows;
  std::size_t count = 0;
  /// Whether the data ended within the range.
  bool last = false;
};

/// Throws the reply's error, or Error if it is malformed.
RangeResult decode_reply(const Reply& reply, std::size_t outputs);

/// Answers RangeRequests until the pool closes. `find` is called once for each source.
void serve_ranges(int socket,
                  const std::function<Source(std::size_t source, const std::string& recipe)>& find);

}  // namespace feedline
