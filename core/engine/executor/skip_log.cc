#include "engine/executor/skip_log.h"

#include <algorithm>

#include "base/fail.h"
#include "feedline/gpu.h"

namespace feedline {
namespace {

constexpr std::size_t kMostWarnings = 10;

}  // namespace

void SkipLog::review(Delivery& delivery) {
  if (context_.options.on_error == OnError::kRaise) return;
  rows_read_ += static_cast<std::int64_t>(delivery.rows);
  rows_failed_ += static_cast<std::int64_t>(delivery.skips.size());
  for (const auto& [row, what] : delivery.skips) {
    if (!names_.insert(what.sample).second) continue;
    samples_.push_back(what);
    if (samples_.size() > kMostWarnings) continue;
    warn_(fmt::format("skipped {} ({}); skipped() lists all such samples{}", printable(what.sample),
                      printable(what.reason),
                      samples_.size() == kMostWarnings ? ", and this is the last warning" : ""));
  }
  if (!delivery.skips.empty() && too_many()) {
    const SkippedSample& latest = delivery.skips.back().what;
    fail(
        "too many samples have failed to go on skipping them: {} distinct ones in {} read. Check "
        "the data, or raise `max_skipped` or `max_skipped_fraction`. The latest is {} ({})",
        samples_.size(), rows_read_, latest.sample, latest.reason);
  }
  stand_in_for(delivery);
}

bool SkipLog::too_many() const {
  const PipelineOptions& options = context_.options;
  const auto distinct = static_cast<std::int64_t>(samples_.size());
  const auto exceeds = [&](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) > options.max_skipped_fraction * static_cast<double>(whole);
  };
  // Many good epochs must not dilute the loss of much of the data set.
  const auto& readers = context_.plan.readers;
  const bool much_of_it = !readers.empty() && exceeds(distinct, readers[0]->reader->size());
  return distinct > options.max_skipped && (much_of_it || exceeds(rows_failed_, rows_read_));
}

void SkipLog::stand_in_for(Delivery& delivery) {
  if (!delivery.outputs.empty()) {
    if (!spare_.empty()) return;
    for (const Batch& batch : delivery.outputs) spare_.push_back(clone(batch[0]));
    return;
  }
  if (spare_.empty()) {
    const SkippedSample& first = delivery.skips.front().what;
    fail("cannot skip {} ({}): no sample has loaded yet that could take its place", first.sample,
         first.reason);
  }
  for (const Tensor& sample : spare_) {
    std::vector<Tensor> copies(delivery.rows);
    std::ranges::generate(copies, [&] { return clone(sample); });
    delivery.outputs.emplace_back(std::move(copies));
  }
}

}  // namespace feedline
