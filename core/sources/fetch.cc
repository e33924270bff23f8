#include "sources/fetch.h"

#include <utility>

#include "base/fail.h"

namespace feedline {
namespace {

Tensor as_declared(const Tensor& sample, const SampleSpec& declared) {
  Tensor result(sample.storage(), sample.dtype(), sample.shape(),
                sample.layout().empty() ? declared.layout : sample.layout());
  declared.check(result);
  if (!result.layout().empty() && result.layout().size() != result.shape().rank()) {
    fail("the layout \"{}\" cannot describe {}-dimensional data", result.layout(),
         result.shape().rank());
  }
  return result;
}

}  // namespace

Fetched seal(Rows rows, std::size_t count, bool last, const std::vector<SampleSpec>& specs) {
  Fetched fetched{.last = last};
  if (count == 0) return fetched;
  for (std::size_t output = 0; output < rows.size(); ++output) {
    rows[output].resize(count);
    try {
      for (Tensor& sample : rows[output]) sample = as_declared(sample, specs[output]);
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
