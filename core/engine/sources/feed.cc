#include "engine/sources/feed.h"

#include <utility>

#include "base/context.h"
#include "base/fail.h"

namespace feedline {

std::string place_of(const std::string& label, const BatchInfo& batch) {
  return fmt::format("{}, batch {} of epoch {}", label, batch.iteration, batch.epoch_idx);
}

Feed::Traits Feed::traits_of(const SourceDefinition& definition) {
  return {.indexed = definition.iterable() == nullptr && !definition.is_fed(),
          .ordered = definition.options.order.has_value(),
          .rewinds = definition.rewinds(),
          .drops_last = definition.options.drop_last};
}

std::shared_ptr<Fetch> Feed::take(const std::function<Wanted(std::int64_t)>& wanted) {
  if (!ahead_.empty() && ahead_.front()->reported) {
    if (traits_.indexed) {
      ahead_.front() = request(wanted(0));
    } else {
      ahead_.pop_front();
    }
  }
  while (ahead_.size() <= traits_.lookahead) {
    auto fetch = request(wanted(std::ssize(ahead_)));
    if (!fetch) return nullptr;
    ahead_.push_back(std::move(fetch));
  }
  auto fetch = std::move(ahead_.front());
  ahead_.pop_front();
  return fetch;
}

void Feed::rewind() {
  const auto is_stop = [](const std::shared_ptr<Fetch>& fetch) {
    return fetch->ready() && fetch->result().last && fetch->result().outputs.empty();
  };
  if (traits_.rewinds || ahead_.empty() || is_stop(ahead_.front())) {
    ahead_.clear();
    ++generation_;
  } else {
    // The data carries on into the next epoch; only the stop is spent.
    std::erase_if(ahead_, is_stop);
  }
}

void Feed::check(Fetch& fetch) {
  const Fetched& result = fetch.result();
  if (result.error) {
    fetch.reported = true;
    std::rethrow_exception(result.error);
  }
  for (std::size_t output = 0; output < result.outputs.size(); ++output) {
    const Tensor& sample = result.outputs[output][0];
    const Signature now{sample.dtype(), sample.shape().rank()};
    if (output == signatures_.size()) signatures_.push_back(now);
    if (const Signature before = signatures_[output];
        now.dtype != before.dtype || now.rank != before.rank) {
      fetch.reported = true;
      fail(
          "{}: the type and rank of output {} may not change between batches, but it was {} with "
          "{} dimensions and is now {} with {}",
          label_, output, name_of(before.dtype), before.rank, name_of(now.dtype), now.rank);
    }
  }
}

std::shared_ptr<Fetch> Feed::run_now(const BatchInfo& batch,
                                     const std::function<Fetched()>& produce) {
  Fetched result;
  try {
    result = produce();
  } catch (const std::exception& error) {
    // The user's own exceptions arrive unchanged.
    result.error = std::current_exception();
    if (typeid(error) == typeid(Error)) {
      result.error = std::make_exception_ptr(with_context(error, place_of(label_, batch)));
    }
  }
  return std::make_shared<Fetch>(std::move(result));
}

}  // namespace feedline
