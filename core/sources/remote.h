#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "sources/fetch.h"
#include "sources/producer.h"
#include "workers/worker.h"

// How a range of samples is asked of a worker, and how it comes back.
namespace feedline {

struct RangeRequest {
  Range range;
  /// The source's place among the pipeline's.
  std::uint64_t source = 0;
  std::uint64_t outputs = 0;
  std::uint64_t batch_size = 0;
  std::uint64_t seed = 0;
  SampleLimit limit;
};

std::string encode_request(const RangeRequest& request, const std::string& recipe);

struct RangeResult {
  /// They share the reply's memory.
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
