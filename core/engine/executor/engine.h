#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/process.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/checkpoint/listings.h"
#include "engine/executor/opening.h"
#include "engine/executor/prefetcher.h"
#include "engine/sources/input_queue.h"
#include "engine/workers/pool.h"
#include "feedline/pipeline.h"

namespace feedline {

/// Owns the parts of one pipeline, and starts and stops them in the right order.
class Pipeline::Impl {
 public:
  Impl(std::vector<Node> outputs, PipelineOptions options);
  ~Impl();

  /// The pipeline's lock. Unlike a mutex, it waits through Hooks::around_wait. The caller must hold
  /// it for every member that does not say otherwise.
  class Lock {
   public:
    /// A call that only reads may come from a callback or a signal handler of the lock's holder.
    enum When : std::uint8_t { kOutsideCallbacks, kEvenInCallback };

    explicit Lock(Impl& impl, When when = kOutsideCallbacks);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    Impl& impl_;
    bool claimed_ = false;
  };

  /// Prepares the pipeline to resume from a checkpoint, and undoes that unless commit() is called.
  class Restoration {
   public:
    /// Builds the pipeline. Throws Error if it cannot resume from `saved`.
    Restoration(Impl& impl, const Checkpoint& saved);
    ~Restoration();
    Restoration(const Restoration&) = delete;
    Restoration& operator=(const Restoration&) = delete;

    /// The place to resume from. The caller must seek there.
    const Cursor& cursor() const { return cursor_; }
    void commit();

   private:
    Impl& impl_;
    Cursor cursor_;
    bool swapped_listings_ = false;
  };

  struct IteratorState {
    Cursor cursor;
    IteratorPlace place;
  };

  enum class Driver : std::uint8_t { kRun, kSchedule, kIterator };

  void start_workers();
  void build();
  /// Builds the pipeline, and throws Error if it has been driven another way.
  Prefetcher& drive(Driver driver);
  /// These build the pipeline.
  Prefetcher& stream();
  const Identity& identity();
  Checkpoint save();

  bool iterated() const { return driver_ == Driver::kIterator; }
  /// Throws Error if an iterator drives the pipeline, and so would lose count.
  void refuse_if_iterated() const;
  /// The pipeline's iterator keeps this up to date. A restore leaves it for the next iterator.
  std::optional<IteratorState> iterator_state;
  /// Batches asked for by schedule() and not yet taken. Empty before an epoch's first call.
  std::optional<std::int64_t> scheduled;
  const SkipLog& skips() const { return skips_; }
  /// Null until the workers have started.
  WorkerPool* workers() const { return workers_.get(); }

  // These need no lock.
  void feed_input(std::string_view name, const std::vector<TensorView>& samples,
                  const std::string& layout);
  bool built() const { return built_; }
  /// Throws Error unless built.
  const Plan& built_plan() const;
  PipelineStats stats() const { return context_.meters.read(built_plan()); }
  const PipelineOptions& options() const { return options_; }
  std::int64_t seed() const { return seed_; }
  bool inherited() const { return tag_.inherited(); }
  void warn(const std::string& message) const;

 private:
  void refuse_if_inherited() const;
  bool runs_in_workers(const PlannedCall& source) const;
  std::vector<Feed*> create_feeds();
  void open_operators(const std::optional<Order>& order);
  void swap_listings();

  ProcessTag tag_;
  const bool unseeded_;
  /// Only `rank` and `seed` ever change, before the threads start.
  PipelineOptions options_;
  /// The options' seed, unless a checkpoint has replaced it.
  std::atomic<std::int64_t> seed_;
  Monitor monitor_;
  /// Under the monitor's lock.
  std::thread::id lock_holder_;
  Plan plan_;
  /// Outlasts a build that a signal has interrupted.
  std::unique_ptr<Opening> opening_;
  Listings listings_;
  BufferPool buffers_;
  JobContext context_;
  SkipLog skips_;
  std::optional<Identity> identity_;
  std::map<std::string, InputQueue*, std::less<>> input_queues_;
  std::unique_ptr<WorkerPool> workers_;
  /// One feed per source, followed by that of Hooks::before_batch if there is one.
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::unique_ptr<Prefetcher> prefetcher_;
  std::atomic<bool> built_{false};
  std::optional<Driver> driver_;
};

}  // namespace feedline
