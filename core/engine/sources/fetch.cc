#include "engine/sources/fetch.h"

#include <utility>

#include "base/fail.h"

namespace feedline {
namespace {

void conform(Tensor& sample, const SampleSpec& declared) {
  if (sample.layout().empty() && !declared.layout.empty()) {
    sample = {sample.storage(), sample.dtype(), sample.shape(), declared.layout};
  }
  declared.check(sample);
  if (!sample.layout().empty() && sample.layout().size() != sample.shape().rank()) {
    fail("the layout \"{}\" cannot describe {}-dimensional data", sample.layout(),
         sample.shape().rank());
  }
}

}  // namespace

Fetched seal(Rows rows, std::size_t count, bool last, const std::vector<SampleSpec>& specs) {
  Fetched fetched{.last = last};
  if (count == 0) return fetched;
  for (std::size_t output = 0; output < rows.size(); ++output) {
    rows[output].resize(count);
    try {
      for (Tensor& sample : rows[output]) conform(sample, specs[output]);
      fetched.outputs.emplace_back(std::move(rows[output]));
    } catch (const Error& error) {
      fail("output {}: {}", output, error.what());
    }
  }
  return fetched;
}

void Fetch::complete(Fetched result) {
  std::unique_lock lock(mutex_);
  result_ = std::move(result);
  ready_.store(true, std::memory_order_release);
  const auto listener = std::exchange(listener_, nullptr);
  lock.unlock();
  if (listener) listener();
}

void Fetch::when_ready(std::function<void()> listener) {
  std::unique_lock lock(mutex_);
  if (!ready()) {
    listener_ = std::move(listener);
    return;
  }
  lock.unlock();
  listener();
}

}  // namespace feedline
