#include "sources/parallel_feed.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include "base/random.h"
#include "sources/remote.h"

namespace feedline {
namespace {

/// Short enough to spread a batch over many workers, long enough to pay for its messages. It must
/// not depend on the number of workers, because global generators are seeded once per range.
std::size_t range_length(std::size_t batch_size) {
  return std::min<std::size_t>((batch_size + 3) / 4, 16);
}

/// Puts a batch together from its ranges, in order, whichever order they arrive in.
class Assembly final : public Fetch, public Receiver {
 public:
  /// Where a per-sample source's ranges lie in the epoch.
  struct Samples {
    std::size_t first, per_range;
  };

  Assembly(std::string place, std::optional<Samples> samples, const SourceOptions& options,
           bool drop_last, std::size_t ranges)
      : place_(std::move(place)),
        samples_(samples),
        options_(options),
        drop_last_(drop_last),
        replies_(ranges),
        rows_(options.num_outputs) {}

  void receive(std::size_t tag, Reply reply) override {
    const std::lock_guard lock(mutex_);
    if (ready()) return;
    replies_[tag] = std::move(reply);
    std::optional<Fetched> result;
    try {
      result = join();
    } catch (const std::exception&) {
      result = Fetched{.error = std::current_exception()};
    }
    if (result) complete(std::move(*result));
  }

  std::string describe(std::size_t tag, std::size_t step) const override {
    if (!samples_) return place_;
    return fmt::format("sample {} of {}", samples_->first + tag * samples_->per_range + step,
                       place_);
  }

 private:
  /// Nothing while a range is awaited. The first stop or error settles the batch.
  std::optional<Fetched> join() try {
    bool last = false;
    for (; joined_ < replies_.size() && !last; ++joined_) {
      if (!replies_[joined_]) return std::nullopt;
      RangeResult range = decode_reply(*replies_[joined_], rows_.size());
      replies_[joined_].reset();
      for (std::size_t output = 0; output < rows_.size(); ++output) {
        std::move(range.rows[output].begin(), range.rows[output].end(),
                  std::back_inserter(rows_[output]));
      }
      last = range.last;
    }
    const std::size_t count = last && drop_last_ ? 0 : rows_[0].size();
    return seal(std::move(rows_), count, last, options_.outputs);
  } catch (const std::exception& error) {
    rethrow_with_context(error, place_);
  }

  std::string place_;
  std::optional<Samples> samples_;
  const SourceOptions& options_;
  bool drop_last_;
  std::mutex mutex_;
  std::vector<std::optional<Reply>> replies_;
  std::size_t joined_ = 0;
  Rows rows_;
};

class ParallelFeed : public Feed {
 public:
  ParallelFeed(const OperatorCall& call, ParallelSetup setup, WorkerPool& pool)
      : Feed(call.label(), with_lookahead(*call.source)),
        definition_(*call.source),
        setup_(std::move(setup)),
        pool_(pool) {}

  std::vector<std::string> work_in_hand() const override { return pool_.work_in_hand(); }

 private:
  static Traits with_lookahead(const SourceDefinition& definition) {
    Traits traits = traits_of(definition);
    traits.lookahead = static_cast<std::size_t>(definition.options.prefetch_queue_depth);
    return traits;
  }

  std::shared_ptr<Fetch> request(const BatchInfo& batch) override {
    const std::size_t rows = setup_.batch_size;
    const std::size_t length = definition_.is_batched() ? rows : range_length(rows);
    const std::size_t ranges = (rows + length - 1) / length;
    std::optional<Assembly::Samples> samples;
    if (!definition_.is_batched())
      samples = {static_cast<std::size_t>(batch.iteration) * rows, length};
    auto assembly = std::make_shared<Assembly>(place_of(label(), batch), samples,
                                               definition_.options, drops_last(), ranges);
    for (std::size_t i = 0; i < ranges; ++i) {
      const std::size_t first = i * length;
      const RangeRequest range{
          .range = {batch, first, std::min(length, rows - first), generation()},
          .source = setup_.source,
          .outputs = definition_.options.num_outputs,
          .batch_size = rows,
          .seed = seed_of(batch, first),
          .limit = setup_.limit};
      pool_.submit({encode_request(range, definition_.source.recipe), assembly, i, setup_.worker});
    }
    ++requested_;
    return assembly;
  }

  std::uint64_t seed_of(const BatchInfo& batch, std::size_t first) const {
    // How far a one-pass source has run ahead when an epoch ends depends on the depths.
    if (!definition_.rewinds()) return hash_of({setup_.key(), requested_});
    return hash_of({setup_.key(), static_cast<std::uint64_t>(batch.epoch_idx),
                    static_cast<std::uint64_t>(batch.iteration), first});
  }

  const SourceDefinition& definition_;
  ParallelSetup setup_;
  WorkerPool& pool_;
  std::uint64_t requested_ = 0;
};

}  // namespace

std::unique_ptr<Feed> parallel_feed(const OperatorCall& call, const ParallelSetup& setup,
                                    WorkerPool& pool) {
  return std::make_unique<ParallelFeed>(call, setup, pool);
}

}  // namespace feedline
