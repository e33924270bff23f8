#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/sources/feed.h"

namespace feedline {

/// A source that Pipeline::feed_input fills. `call` must outlive it.
class InputQueue : public Feed {
 public:
  InputQueue(const OperatorCall& call, const FeedSettings& settings)
      : Feed(call.label(), {}), options_(call.source->options), settings_(settings) {}

  /// Copies a batch to the back. Thread-safe.
  void push(const std::vector<TensorView>& samples, const std::string& layout);
  bool has_input() const override;
  bool blocking() const override { return options_.blocking; }

 private:
  std::shared_ptr<Fetch> request(const Wanted& wanted) override;

  const SourceOptions& options_;
  FeedSettings settings_;
  mutable std::mutex mutex_;
  std::deque<Fetched> queue_;
};

}  // namespace feedline
