#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/threads.h"
#include "storage/storage.h"

namespace feedline {

/// Reads parts before they are needed, on as many threads as the storage's latency calls for. It
/// times every read, and steps aside while they are as fast as the page cache. Thread-safe.
class ReadAhead {
 public:
  /// What has been read and not yet touched stays under this, but for the reads in flight.
  static constexpr std::size_t kBudgetBytes = std::size_t{256} << 20;
  static constexpr std::size_t kMostInFlight = 256;

  class Request;
  /// A part that has been asked for. Letting it go withdraws it. It may outlive the stage.
  struct Ticket {
    std::shared_ptr<Request> request;
    std::size_t piece = 0;
  };

  ReadAhead(BufferPool buffers, SampleLimit limit, std::size_t budget = kBudgetBytes);
  /// Does not wait for a read that hangs.
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  /// Whether asking ahead is worth its cost. So it is at first, until reads have been timed.
  bool is_useful() const { return is_useful_; }
  /// How many parts to keep asked for, beyond the batches that have started.
  std::size_t reach() const { return is_slow_ ? 2 * in_flight_allowed_ : 0; }

  /// They are read in the order asked.
  std::vector<Ticket> ask(std::vector<Part> parts);
  /// Likewise, but ranges that come one after another and lie close together are one read. Each
  /// still gets memory of its own.
  std::vector<Ticket> ask_merged(std::vector<Part> parts);
  /// Waits for the read, or does it here if it has not begun. Throws what it threw, or Error once
  /// `cancelled` is set or the thread's owner ends. Call it once for a ticket.
  Blob take(const Ticket& ticket, const std::atomic<bool>& cancelled);
  /// Reads on this thread.
  Blob read(const Part& part) { return timed_read(part, limit_); }

 private:
  using Clock = std::chrono::steady_clock;
  struct Shared;

  void enqueue(const std::vector<Ticket>& tickets);
  void serve();
  std::shared_ptr<Request> next_request();
  void fulfil(Request& request);
  Blob timed_read(const Part& part, SampleLimit limit);
  void add_thread();
  void note(Clock::duration time, std::size_t bytes);

  BufferPool buffers_;
  const SampleLimit limit_;
  const std::size_t budget_;
  const std::shared_ptr<Shared> shared_;

  // These are under the shared mutex.
  std::deque<std::weak_ptr<Request>> queue_;
  std::size_t in_flight_ = 0, bytes_in_flight_ = 0;
  bool is_stopping_ = false;

  // Of the reads since the last verdict. A race only blurs one verdict.
  std::atomic<std::int64_t> reads_{0}, bytes_{0}, nanoseconds_{0};
  std::atomic<bool> is_useful_{true}, is_slow_{false};
  std::atomic<std::size_t> in_flight_allowed_;
  std::atomic<std::size_t> usual_bytes_{0};

  /// Last, so that they end first.
  Threads threads_;
};

}  // namespace feedline
