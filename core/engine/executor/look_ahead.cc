#include "engine/executor/look_ahead.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "engine/executor/locator.h"

namespace feedline {
namespace {

bool reads_the_same(const LookAhead::Step& a, const LookAhead::Step& b) {
  const auto place = [](const LookAhead::Step& step) {
    const Cursor& at = step.cursor;
    return std::tie(step.rows, at.seed, at.seed_orders_pairs, at.reader_epoch, at.rows, at.tail);
  };
  return place(a) == place(b);
}

}  // namespace

BatchReads LookAhead::start(const Step& step) {
  if (context_.plan.readers.empty()) return {};
  if (!foreseen_.empty() && !reads_the_same(foreseen_.front().step, step)) foreseen_.clear();
  if (foreseen_.empty()) {
    if (!context_.reading->is_useful()) return {};
    foreseen_.push_back({step, ask_for(step)});
  }
  while ((foreseen_.size() - 1) * context_.options.batch_size < context_.reading->reach()) {
    const std::optional<Step> next = advance_(foreseen_.back().step);
    if (!next) break;
    foreseen_.push_back({*next, ask_for(*next)});
  }
  BatchReads reads = std::move(foreseen_.front().reads);
  foreseen_.pop_front();
  return reads;
}

BatchReads LookAhead::ask_for(const Step& step) const {
  const Locator locator(context_, step.cursor);
  std::vector<Part> parts;
  std::vector<std::size_t> ends;
  for (std::size_t row = 0; row < step.rows; ++row) {
    for (const PlannedCall* planned : context_.plan.readers) {
      std::ranges::move(planned->reader->locate(locator.sample_of(*planned, row)),
                        std::back_inserter(parts));
      ends.push_back(parts.size());
    }
  }
  const auto tickets = context_.reading->ask(std::move(parts));
  BatchReads reads;
  for (std::size_t begin = 0; const std::size_t end : ends) {
    reads.emplace_back(tickets.begin() + std::exchange(begin, end), tickets.begin() + end);
  }
  return reads;
}

}  // namespace feedline
