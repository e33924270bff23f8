#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/sources/feed.h"

namespace feedline {

/// A source that Pipeline::feed_input fills. `call` and `buffers` must outlive it.
class InputQueue : public Feed {
 public:
  InputQueue(const OperatorCall& call, std::size_t batch_size, SampleLimit limit,
             BufferPool& buffers)
      : Feed(call.label(), {}),
        options_(call.source->options),
        batch_size_(batch_size),
        limit_(limit),
        buffers_(buffers) {}

  /// Copies a batch to the back. Thread-safe.
  void push(const std::vector<TensorView>& samples, const std::string& layout);
  bool has_input() const override;
  bool blocking() const override { return options_.blocking; }

 private:
  std::shared_ptr<Fetch> request(const BatchInfo& batch) override;

  const SourceOptions& options_;
  std::size_t batch_size_;
  SampleLimit limit_;
  BufferPool& buffers_;
  mutable std::mutex mutex_;
  std::deque<Fetched> queue_;
};

}  // namespace feedline
