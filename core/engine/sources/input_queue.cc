#include "engine/sources/input_queue.h"

#include <algorithm>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "tensors/column.h"

namespace feedline {

void InputQueue::push(const std::vector<TensorView>& samples, const std::string& layout) try {
  if (samples.empty() || samples.size() > batch_size_) {
    fail("a batch must have from 1 to {} samples, but got {}", batch_size_, samples.size());
  }
  const bool uniform = std::all_of(samples.begin(), samples.end(), [&](const TensorView& sample) {
    return sample.shape == samples.front().shape;
  });
  Column column(buffers_, uniform ? samples.size() : 0);
  Rows rows(1);
  for (const TensorView& sample : samples) {
    limit_.check(sample.dtype, sample.shape);
    rows[0].push_back(column.allocate(rows[0].size(), sample.dtype, sample.shape, layout));
    std::copy_n(static_cast<const std::byte*>(sample.data), sample.bytes(), rows[0].back().data());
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

std::shared_ptr<Fetch> InputQueue::request(const BatchInfo& /*batch*/) {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) return nullptr;
  auto fetch = std::make_shared<Fetch>();
  fetch->complete(std::move(queue_.front()));
  queue_.pop_front();
  return fetch;
}

}  // namespace feedline
