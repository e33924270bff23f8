#include "engine/executor/look_ahead.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "engine/executor/locator.h"

namespace feedline {
namespace {

/// So that several merged reads are in flight, whatever the latency seems to be.
constexpr std::size_t kBlocksAskedAhead = 16;
/// Beyond this, the notes on the rows to come would take more memory than the merging is worth.
constexpr std::int64_t kMostRowsSearched = 1 << 20;

bool reads_the_same(const LookAhead::Step& a, const LookAhead::Step& b) {
  const auto place = [](const LookAhead::Step& step) {
    const Cursor& at = step.cursor;
    return std::tie(step.rows, at.seed, at.seed_orders_pairs, at.reader_epoch, at.rows, at.tail);
  };
  return place(a) == place(b);
}

}  // namespace

LookAhead::LookAhead(const JobContext& context, Advance advance)
    : context_(context), advance_(std::move(advance)) {
  const auto& order = context.plan.order;
  if (!order || order->facts().block_spread == 0) return;
  const std::int64_t ranks = order->meta().number_of_shards;
  const auto rows = [&](std::int64_t places) {
    return std::min(std::min(places, order->facts().length) / ranks + 1, kMostRowsSearched);
  };
  rows_searched_ = rows(order->facts().block_spread) + context.options.batch_size;
  least_rows_asked_ = rows(order->block_size() * ranks * kBlocksAskedAhead);
}

BatchReads LookAhead::start(const Step& step) {
  if (context_.plan.readers.empty()) return {};
  if (!foreseen_.empty() && !reads_the_same(foreseen_.front().step, step)) clear();
  if (foreseen_.empty()) {
    if (!merges() && !context_.reading->is_useful()) return {};
    foresee(step);
  }
  const std::size_t rows_asked = std::max(context_.reading->reach(), least_rows_asked_);
  const auto fall_short = [&](std::size_t steps, std::size_t rows) {
    return steps == 0 || (steps - 1) * context_.options.batch_size < rows;
  };
  while (fall_short(foreseen_.size(), rows_asked + rows_searched_)) {
    const std::optional<Step> next = advance_(foreseen_.back().step);
    if (!next) break;
    foresee(*next);
  }
  while (asked_ < foreseen_.size() && fall_short(asked_, rows_asked)) ask_for(foreseen_[asked_++]);
  BatchReads reads = std::move(foreseen_.front().reads);
  foreseen_.pop_front();
  --asked_;
  return reads;
}

void LookAhead::clear() {
  unasked_.clear();
  foreseen_.clear();
  asked_ = 0;
}

void LookAhead::foresee(const Step& step) {
  const auto& readers = context_.plan.readers;
  const Locator locator(context_, step.cursor);
  Foreseen& batch = foreseen_.emplace_back(Foreseen{step, BatchReads(step.rows * readers.size())});
  for (std::size_t row = 0; row < step.rows; ++row) {
    for (std::size_t reader = 0; reader < readers.size(); ++reader) {
      const Need need{{step.cursor.reader_epoch, reader, locator.sample_of(*readers[reader], row)},
                      &batch.reads[batch.needs.size()]};
      batch.needs.push_back(need);
      if (merges()) unasked_.insert(need);
    }
  }
}

void LookAhead::ask_for(const Foreseen& batch) {
  if (!merges()) return ask(batch.needs, &ReadAhead::ask);
  for (const Need& need : batch.needs) {
    if (need.second->empty()) ask(take_run(need), &ReadAhead::ask_merged);
  }
}

/// The samples to come that follow each other in the data without a gap, this one among them.
std::vector<LookAhead::Need> LookAhead::take_run(const Need& need) {
  auto first = unasked_.find(need.first);
  if (first == unasked_.end() || first->second != need.second) return {need};
  auto end = std::next(first);
  const auto are_neighbours = [](auto left, auto right) {
    Key after = left->first;
    ++after.sample;
    return after == right->first;
  };
  // Whole files cannot be merged, and would only be read too early.
  if (const std::vector<Part> parts = parts_of(need.first); parts.empty() || parts[0].range) {
    while (first != unasked_.begin() && are_neighbours(std::prev(first), first)) --first;
    while (end != unasked_.end() && are_neighbours(std::prev(end), end)) ++end;
  }
  std::vector<Need> run(first, end);
  unasked_.erase(first, end);
  return run;
}

std::vector<Part> LookAhead::parts_of(const Key& key) const {
  return context_.plan.readers[key.reader]->reader->locate(key.sample);
}

void LookAhead::ask(const std::vector<Need>& needs, Ask how) const {
  std::vector<Part> parts;
  for (const auto& [key, tickets] : needs) {
    std::vector<Part> own = parts_of(key);
    tickets->resize(own.size());
    std::ranges::move(own, std::back_inserter(parts));
  }
  std::vector<ReadAhead::Ticket> asked = ((*context_.reading).*how)(std::move(parts));
  for (auto next = asked.begin(); const Need& need : needs) {
    for (ReadAhead::Ticket& ticket : *need.second) ticket = std::move(*next++);
  }
}

}  // namespace feedline
