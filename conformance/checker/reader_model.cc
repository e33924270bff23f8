#include "checker/reader_model.h"

#include <algorithm>

namespace feedline::conformance {
namespace {

std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace

ReaderModel::ReaderModel(const Workload& workload) : workload_(workload), ranks_(workload.shards) {}

ModelEpoch ReaderModel::next_epoch() {
  ModelEpoch epoch;
  if (workload_.policy == Policy::kPartial) {
    epoch = exact_epoch();
  } else {
    epoch = workload_.epoch_end == EpochEnd::kReader ? epoch_by_reader() : epoch_by_size();
  }
  ++epoch_;
  return epoch;
}

void ReaderModel::abandon_epoch() {
  std::ranges::fill(ranks_, Rank{.pass = epoch_});
  credit_ = 0;
}

ModelEpoch ReaderModel::exact_epoch() const {
  const std::int64_t batch = workload_.batch_size;
  const std::int64_t count = padded_steps();
  std::vector steps(count, std::vector<ModelBatch>(workload_.shards));
  for (int rank = 0; rank < workload_.shards; ++rank) {
    std::int64_t position = shard_begin(shard_of(rank, epoch_));
    const std::int64_t end = position + share(rank);
    for (std::int64_t step = 0; step < count; ++step) {
      const std::int64_t left = end - position;
      const bool would_leave_none = step + 2 == count && left <= batch;
      const std::int64_t rows = would_leave_none ? ceil_div(left, 2) : std::min(left, batch);
      ModelBatch& made = steps[step][rank];
      while (std::ssize(made.rows) < rows) made.rows.push_back({epoch_, position++});
      if (workload_.count_padding) made.pad = batch - rows;
    }
  }
  return {count, std::move(steps)};
}

ModelEpoch ReaderModel::epoch_by_reader() {
  const std::int64_t batch = workload_.batch_size;
  const std::int64_t shortest = workload_.size / workload_.shards;

  std::int64_t taken = padded_steps();
  if (!workload_.pad_last_batch && workload_.policy == Policy::kDrop) {
    taken = ceil_div(shortest, batch);
  } else if (!workload_.pad_last_batch && workload_.policy == Policy::kFill) {
    taken = steps_to_pay_debts();
  }

  auto steps = read(taken);
  if (workload_.policy == Policy::kDrop) steps.resize(shortest / batch);
  return {std::ssize(steps), std::move(steps)};
}

ModelEpoch ReaderModel::epoch_by_size() {
  const std::int64_t ranks = workload_.shards;
  const std::int64_t stride = ranks * workload_.batch_size;
  const bool padded = workload_.pad_last_batch && workload_.epoch_end == EpochEnd::kSize;
  const std::int64_t size = padded ? ranks * ceil_div(workload_.size, ranks) : workload_.size;

  auto steps = read(ceil_div(size - credit_, stride));
  const std::int64_t excess = credit_ + std::ssize(steps) * stride - size;
  if (workload_.policy == Policy::kFill && !workload_.pad_last_batch) credit_ = excess % size;
  if (workload_.policy == Policy::kDrop) {
    steps.resize(size / stride);
    return {size / stride, std::move(steps)};
  }
  return {ceil_div(size, stride), std::move(steps)};
}

std::int64_t ReaderModel::steps_to_pay_debts() {
  for (int rank = 0; rank < workload_.shards; ++rank) ranks_[rank].debt += share(rank);
  const std::int64_t largest = std::ranges::max(ranks_, {}, &Rank::debt).debt;
  if (largest <= 0) {
    // Earlier epochs have read all of this one, so it is skipped and the accounts start afresh.
    for (Rank& rank : ranks_) rank.debt = 0;
    ++epoch_;
    return steps_to_pay_debts();
  }
  const std::int64_t steps = ceil_div(largest, workload_.batch_size);
  for (Rank& rank : ranks_) rank.debt -= steps * workload_.batch_size;
  return steps;
}

std::vector<std::vector<ModelBatch>> ReaderModel::read(std::int64_t steps) {
  std::vector result(steps, std::vector<ModelBatch>(workload_.shards));
  for (auto& step : result) {
    for (int rank = 0; rank < workload_.shards; ++rank) {
      step[rank].rows.resize(workload_.batch_size);
      std::ranges::generate(step[rank].rows, [&] { return read_row(rank); });
    }
  }
  return result;
}

Slot ReaderModel::read_row(int rank) {
  Rank& reader = ranks_[rank];
  const std::int64_t shard = shard_of(rank, reader.pass);
  const std::int64_t length = shard_length(shard);
  const Slot slot{reader.pass, shard_begin(shard) + std::min(reader.offset, length - 1)};
  const auto rows = workload_.pad_last_batch ? padded_steps() * workload_.batch_size : length;
  if (++reader.offset == rows) {
    reader.offset = 0;
    ++reader.pass;
  }
  return slot;
}

std::int64_t ReaderModel::shard_of(int rank, std::int64_t pass) const {
  return workload_.stick_to_shard ? rank : (rank + pass) % workload_.shards;
}

std::int64_t ReaderModel::shard_begin(std::int64_t shard) const {
  return workload_.size * shard / workload_.shards;
}

std::int64_t ReaderModel::shard_length(std::int64_t shard) const {
  return shard_begin(shard + 1) - shard_begin(shard);
}

std::int64_t ReaderModel::share(int rank) const { return shard_length(shard_of(rank, epoch_)); }

std::int64_t ReaderModel::padded_steps() const {
  return ceil_div(ceil_div(workload_.size, workload_.shards), workload_.batch_size);
}

}  // namespace feedline::conformance
