#include <deque>
#include <optional>
#include <utility>

#include "engine/sources/feed.h"
#include "engine/sources/producer.h"
#include "tensors/column.h"

namespace feedline {
namespace {

/// Copies samples side by side into pooled memory.
class BatchWriter : public RowWriter {
 public:
  BatchWriter(const std::vector<bool>& ragged, const FeedSettings& settings)
      : RowWriter(ragged.size(), settings.batch_size, settings.limit), samples_(ragged.size()) {
    for (const bool each : ragged) columns_.emplace_back(settings.buffers, each ? 0 : batch_size());
  }

  Rows take() { return std::move(samples_); }

 private:
  void store(std::size_t output, std::size_t row, const TensorView& sample) override {
    samples_[output].resize(row);
    samples_[output].push_back(columns_[output].copy(row, sample));
  }

  std::deque<Column> columns_;
  Rows samples_;
};

class SerialFeed : public Feed {
 public:
  SerialFeed(const OperatorCall& call, const FeedSettings& settings)
      : Feed(call.label(), traits_of(*call.source)),
        options_(call.source->options),
        producer_(call.source->source),
        settings_(settings),
        ragged_(call.num_outputs) {}

 private:
  std::shared_ptr<Fetch> request(const Wanted& wanted) override {
    return run_now(wanted.batch, [&] { return produce(wanted.batch, wanted.chosen()); });
  }

  Fetched produce(const BatchInfo& batch, Chosen chosen) {
    if (!writer_ || writer_generation_ != generation()) {
      writer_.emplace(ragged_, settings_);
      writer_generation_ = generation();
    }
    const std::size_t wanted = chosen.empty() ? settings_.batch_size : chosen.size();
    const bool whole = producer_.produce(
        {.batch = batch, .count = wanted, .generation = generation()}, chosen, *writer_);
    const std::size_t count = whole || !drops_last() ? writer_->rows() : 0;
    Rows rows = writer_->take();
    writer_.reset();

    Fetched fetched = seal(std::move(rows), count, !whole, options_.outputs);
    for (std::size_t i = 0; i < fetched.outputs.size(); ++i) {
      ragged_[i] = !fetched.outputs[i].is_uniform();
    }
    return fetched;
  }

  const SourceOptions& options_;
  Producer producer_;
  FeedSettings settings_;
  std::vector<bool> ragged_;
  /// Survives an exception, so that a retry loses none of the samples before it.
  std::optional<BatchWriter> writer_;
  std::uint64_t writer_generation_ = 0;
};

class HookFeed : public Feed {
 public:
  explicit HookFeed(std::function<bool()> hook) : Feed("iter_setup", {}), hook_(std::move(hook)) {}

 private:
  std::shared_ptr<Fetch> request(const Wanted& wanted) override {
    return run_now(wanted.batch, [&] { return Fetched{.last = !hook_()}; });
  }

  std::function<bool()> hook_;
};

}  // namespace

std::unique_ptr<Feed> serial_feed(const OperatorCall& call, const FeedSettings& settings) {
  return std::make_unique<SerialFeed>(call, settings);
}

std::unique_ptr<Feed> hook_feed(std::function<bool()> hook) {
  return std::make_unique<HookFeed>(std::move(hook));
}

}  // namespace feedline
