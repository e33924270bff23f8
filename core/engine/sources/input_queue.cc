#include "engine/sources/input_queue.h"

#include <algorithm>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "tensors/column.h"

namespace feedline {

void InputQueue::push(const std::vector<TensorView>& samples, const std::string& layout) try {
  if (samples.empty() || samples.size() > settings_.batch_size) {
    fail("a batch must have from 1 to {} samples, but got {}", settings_.batch_size,
         samples.size());
  }
  const bool uniform =
      std::ranges::count(samples, samples[0].shape, &TensorView::shape) == std::ssize(samples);
  Column column(settings_.buffers, uniform ? samples.size() : 0);
  Rows rows(1);
  for (const TensorView& sample : samples) {
    settings_.limit.check(sample.dtype, sample.shape);
    rows[0].push_back(column.copy(rows[0].size(), sample, layout));
  }
  Fetched fetched = seal(std::move(rows), samples.size(), false, options_.outputs);
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(fetched));
} catch (const Error& error) {
  throw with_context(error, label());
}

bool InputQueue::has_input() const {
  const std::lock_guard lock(mutex_);
  return !queue_.empty();
}

std::shared_ptr<Fetch> InputQueue::request(const Wanted& /*wanted*/) {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) return nullptr;
  auto fetch = std::make_shared<Fetch>(std::move(queue_.front()));
  queue_.pop_front();
  return fetch;
}

}  // namespace feedline
