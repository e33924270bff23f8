#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer_pool.h"
#include "base/sample_limit.h"
#include "engine/graph/call.h"
#include "engine/order/order.h"
#include "engine/sources/definition.h"
#include "engine/sources/fetch.h"

namespace feedline {

/// What all the feeds of one pipeline share. The buffer pool must outlive them.
struct FeedSettings {
  std::size_t batch_size;
  SampleLimit limit;
  BufferPool& buffers;
};

/// What a source is asked for.
struct Wanted {
  BatchInfo batch;
  /// Only for a source that follows the job's order: each row's sample, and the rows' places.
  /// There are none beyond the end of the epoch.
  std::optional<std::vector<std::int64_t>> samples;
  std::int64_t first_place = 0, place_stride = 1;

  std::span<const std::int64_t> chosen() const {
    if (!samples) return {};
    return *samples;
  }
};

/// An external source in a running pipeline. Prefetching takes batches early; when an error or the
/// epoch's end gets in the way it gives them back, so the depth never changes what is delivered.
/// Used only on the caller's thread.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Takes the next batch. `wanted` describes the one that is so many after it. Returns null if it
  /// has not been fed yet.
  std::shared_ptr<Fetch> take(const std::function<Wanted(std::int64_t later)>& wanted);
  /// After take() gave null: whether to wait for input, and whether some has come. Thread-safe.
  virtual bool blocking() const { return false; }
  virtual bool has_input() const { return true; }
  /// Undoes the latest take().
  void give_back(std::shared_ptr<Fetch> fetch) { ahead_.push_front(std::move(fetch)); }
  /// Prepares for the next epoch. Requires that all that was not delivered has been given back.
  void rewind();
  /// Call in order of delivery. Throws the batch's error, if it has one or its types have changed.
  void check(Fetch& fetch);

  /// Says what becomes of a short last batch, where the source's own options do not.
  void set_tail(Tail tail) { tail_ = tail; }

  const std::string& label() const { return label_; }
  bool follows_order() const { return traits_.ordered; }

 protected:
  struct Traits {
    /// Whether a batch is a function of its BatchInfo, so that a failed one can be asked for again.
    bool indexed = false;
    bool ordered = false;
    /// Whether a reset starts the data over.
    bool rewinds = false;
    /// Batches to request beyond the one taken.
    std::size_t lookahead = 0;
    std::optional<bool> drops_last;
  };
  Feed(std::string label, Traits traits) : label_(std::move(label)), traits_(traits) {}
  static Traits traits_of(const SourceDefinition& definition);

  /// Asks the source for a batch.
  virtual std::shared_ptr<Fetch> request(const Wanted& wanted) = 0;
  /// Runs `produce` now and keeps its result or its exception, for delivery in order.
  std::shared_ptr<Fetch> run_now(const BatchInfo& batch, const std::function<Fetched()>& produce);
  std::uint64_t generation() const { return generation_; }
  bool drops_last() const {
    return tail_ != Tail::kPadded &&
           traits_.drops_last.value_or(tail_ == Tail::kFull || tail_ == Tail::kDropped);
  }

 private:
  struct Signature {
    DType dtype;
    std::size_t rank;
  };

  std::string label_;
  Traits traits_;
  Tail tail_ = Tail::kAsGiven;
  std::deque<std::shared_ptr<Fetch>> ahead_;
  std::uint64_t generation_ = 0;
  std::vector<Signature> signatures_;
};

/// For messages: `external_source "x", batch 3 of epoch 0`.
std::string place_of(const std::string& label, const BatchInfo& batch);

/// Calls the source on the caller's thread. `call` must outlive the feed.
std::unique_ptr<Feed> serial_feed(const OperatorCall& call, const FeedSettings& settings);

/// Hooks::before_batch as a source with no outputs, so that its stops and errors keep their place.
std::unique_ptr<Feed> hook_feed(std::function<bool()> hook);

}  // namespace feedline
