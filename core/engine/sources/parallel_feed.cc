#include "engine/sources/parallel_feed.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "engine/sources/remote.h"
#include "engine/workers/errors.h"

namespace feedline {
namespace {

/// Short enough to spread a batch over many workers, long enough to pay for its seeding. It must
/// not depend on the number of workers, because global generators are seeded once per range.
std::size_t range_length(std::size_t batch_size) {
  return std::min<std::size_t>(ceil_div(batch_size, 4), 16);
}

/// Estimates how long a source's samples take, to decide how many ranges one message carries. This
/// timing cannot change results, as each range keeps its own seed. Thread-safe.
class Pace {
 public:
  /// The estimate rises at once and falls slowly, so that occasional slow samples stay spread out.
  void record(std::chrono::nanoseconds time, std::size_t samples) {
    if (samples == 0) return;
    const std::size_t latest = static_cast<std::size_t>(time.count()) / samples + 1;
    const std::size_t before = nanoseconds_per_sample_;
    nanoseconds_per_sample_ = std::max(latest, before - before / 8);
  }

  std::size_t ranges_per_request(std::size_t length) const {
    return std::max<std::size_t>(kNanosecondsPerRequest / (nanoseconds_per_sample_ * length), 1);
  }

 private:
  /// About twenty times the cost of a request's messages and wake-ups.
  static constexpr std::size_t kNanosecondsPerRequest = 300'000;
  std::atomic<std::size_t> nanoseconds_per_sample_{kNanosecondsPerRequest};
};

/// Puts a batch together from its replies, in order, whichever order they arrive in.
class Assembly final : public Fetch, public Receiver {
 public:
  /// Where a per-sample source's requests lie in the epoch.
  struct Samples {
    std::size_t first, per_request;
    /// By row, in place of `first`, under the job's order.
    std::vector<std::int64_t> chosen;
  };

  Assembly(std::string place, std::optional<Samples> samples, const SourceOptions& options,
           bool drop_last, std::size_t requests, std::shared_ptr<Pace> pace)
      : place_(std::move(place)),
        samples_(std::move(samples)),
        options_(options),
        drop_last_(drop_last),
        pace_(std::move(pace)),
        replies_(requests),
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
    const std::size_t row = tag * samples_->per_request + step;
    const bool is_chosen = row < samples_->chosen.size();
    return fmt::format("sample {} of {}", is_chosen ? samples_->chosen[row] : samples_->first + row,
                       place_);
  }

 private:
  /// Returns nothing while a reply is missing. The first stop or error decides the batch's result.
  std::optional<Fetched> join() try {
    bool last = false;
    for (; joined_ < replies_.size() && !last; ++joined_) {
      if (!replies_[joined_]) return std::nullopt;
      RangeResult range = decode_reply(*replies_[joined_], rows_.size());
      pace_->record(replies_[joined_]->time, range.count);
      replies_[joined_].reset();
      append(std::move(range.rows));
      last = range.last;
    }
    const std::size_t count = last && drop_last_ ? 0 : rows_[0].size();
    return seal(std::move(rows_), count, last, options_.outputs);
  } catch (const std::exception& error) {
    rethrow_naming_type(error, place_);
  }

  void append(Rows rows) {
    for (std::size_t output = 0; output < rows_.size(); ++output) {
      std::ranges::move(rows[output], std::back_inserter(rows_[output]));
    }
  }

  std::string place_;
  std::optional<Samples> samples_;
  const SourceOptions& options_;
  bool drop_last_;
  std::shared_ptr<Pace> pace_;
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

 private:
  static Traits with_lookahead(const SourceDefinition& definition) {
    Traits traits = traits_of(definition);
    traits.lookahead = static_cast<std::size_t>(definition.options.prefetch_queue_depth);
    return traits;
  }

  std::shared_ptr<Fetch> request(const Wanted& wanted) override {
    const BatchInfo& batch = wanted.batch;
    const Chosen chosen = wanted.chosen();
    const std::size_t rows = wanted.samples ? chosen.size() : setup_.settings.batch_size;
    if (rows == 0) return std::make_shared<Fetch>(Fetched{.last = true});
    const bool batched = is_batched(definition_.source);
    const std::size_t seeded_rows = batched ? rows : range_length(rows);
    const std::size_t ranges = batched ? 1 : pace_->ranges_per_request(seeded_rows);
    const std::size_t length = ranges * seeded_rows;
    const std::size_t requests = ceil_div(rows, length);
    std::optional<Assembly::Samples> samples;
    if (!batched)
      samples = {
          static_cast<std::size_t>(batch.iteration) * rows, length, {chosen.begin(), chosen.end()}};
    auto assembly = std::make_shared<Assembly>(place_of(label(), batch), std::move(samples),
                                               definition_.options, drops_last(), requests, pace_);
    RangeRequest request{.source = setup_.source,
                         .outputs = definition_.options.num_outputs,
                         .batch_size = rows,
                         .seeded_rows = seeded_rows,
                         .key = setup_.key(),
                         .limit = setup_.settings.limit};
    // How far a one-pass source has run ahead when an epoch ends depends on the depths.
    if (!definition_.rewinds()) request.ordinal = requested_++;
    if (wanted.samples) request.first_place = wanted.first_place;
    request.place_stride = wanted.place_stride;
    for (std::size_t i = 0; i < requests; ++i) {
      const std::size_t first = i * length;
      request.range = {batch, first, std::min(length, rows - first), generation()};
      const Chosen own = chosen.empty() ? chosen : chosen.subspan(first, request.range.count);
      pool_.submit({encode_request(request, own, definition_.source.recipe), assembly, i,
                    setup_.worker,
                    /*brief=*/ranges > 1});
    }
    return assembly;
  }

  const SourceDefinition& definition_;
  ParallelSetup setup_;
  WorkerPool& pool_;
  std::shared_ptr<Pace> pace_ = std::make_shared<Pace>();
  std::uint64_t requested_ = 0;
};

}  // namespace

std::unique_ptr<Feed> parallel_feed(const OperatorCall& call, const ParallelSetup& setup,
                                    WorkerPool& pool) {
  return std::make_unique<ParallelFeed>(call, setup, pool);
}

}  // namespace feedline
