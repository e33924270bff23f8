#include "storage/read_ahead.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <system_error>
#include <utility>

#include "base/fail.h"

namespace feedline {
namespace {

constexpr std::size_t kFewestInFlight = 2;
/// A read from the page cache takes less than this, and a nanosecond for each byte.
constexpr std::int64_t kCachedNanoseconds = 100'000;
/// One read is in flight for each such stretch of latency, which allows 20,000 reads a second.
constexpr std::int64_t kNanosecondsBetweenReads = 50'000;
/// The storage is judged anew after this many reads, or as soon as they have taken this long.
constexpr std::int64_t kReadsPerVerdict = 64;
constexpr std::int64_t kNanosecondsPerVerdict = 15'000'000;
/// A merged read is at most this long, and passes over at most this much that is not wanted.
constexpr std::uint64_t kMostMergedBytes = 32 << 20, kMostSkippedBytes = 1 << 20;

/// Widens `whole` to hold `next`, if one read is to serve both.
bool absorb(Part& whole, const Part& next) {
  if (!whole.range || !next.range || whole.object != next.object) return false;
  Part::Range& range = *whole.range;
  const std::uint64_t gap = next.range->offset - (range.offset + range.length);
  const std::uint64_t length = range.length + gap + next.range->length;
  // The gap to a range that does not lie behind has wrapped around.
  if (gap > kMostSkippedBytes || length > kMostMergedBytes) return false;
  range.length = length;
  return true;
}

}  // namespace

/// What a request needs in order to give its memory back, whenever it goes.
struct ReadAhead::Shared {
  std::mutex mutex;
  std::condition_variable has_work;
  std::atomic<std::size_t> held_bytes{0};
};

class ReadAhead::Request {
 public:
  enum class State : std::uint8_t { kQueued, kReading, kRead };

  Request(Part wanted, std::shared_ptr<Shared> shared)
      : part(std::move(wanted)), shared_(std::move(shared)) {}
  ~Request() { leave_budget(); }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  /// Whether this caller is the one to read it.
  bool claim() {
    State queued = State::kQueued;
    return state.compare_exchange_strong(queued, State::kReading);
  }
  std::size_t known_bytes() const { return part.range ? part.range->length : 0; }
  void leave_budget() { shared_->held_bytes -= std::exchange(budgeted_bytes, 0); }

  Part part;
  /// The ranges that it was merged from, if any.
  std::vector<Part::Range> pieces;
  std::atomic<State> state{State::kQueued};
  std::condition_variable has_come;
  /// One for each piece, or else one.
  std::vector<Blob> blobs;
  std::exception_ptr error;
  std::size_t budgeted_bytes = 0;

 private:
  std::shared_ptr<Shared> shared_;
};

ReadAhead::ReadAhead(BufferPool buffers, SampleLimit limit, std::size_t budget)
    : buffers_(std::move(buffers)),
      limit_(limit),
      budget_(budget),
      shared_(std::make_shared<Shared>()),
      in_flight_allowed_(kFewestInFlight) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(shared_->mutex);
    is_stopping_ = true;
  }
  shared_->has_work.notify_all();
}

std::vector<ReadAhead::Ticket> ReadAhead::ask(std::vector<Part> parts) {
  std::vector<Ticket> tickets;
  tickets.reserve(parts.size());
  for (Part& part : parts) tickets.push_back({std::make_shared<Request>(std::move(part), shared_)});
  enqueue(tickets);
  return tickets;
}

std::vector<ReadAhead::Ticket> ReadAhead::ask_merged(std::vector<Part> parts) {
  std::vector<Ticket> tickets;
  tickets.reserve(parts.size());
  std::shared_ptr<Request> open;
  for (Part& part : parts) {
    // One that is over the limit stays alone, so that only its sample fails.
    const auto range = part.range;
    if (!range || range->length > limit_.bytes) {
      tickets.push_back({std::make_shared<Request>(std::move(part), shared_)});
      continue;
    }
    if (!open || !absorb(open->part, part)) {
      open = std::make_shared<Request>(std::move(part), shared_);
    }
    tickets.push_back({open, open->pieces.size()});
    open->pieces.push_back(*range);
  }
  enqueue(tickets);
  return tickets;
}

void ReadAhead::enqueue(const std::vector<Ticket>& tickets) {
  {
    const std::lock_guard lock(shared_->mutex);
    // Those that callers have done themselves would pile up while the budget is spent.
    while (!queue_.empty() && queue_.front().expired()) queue_.pop_front();
    for (const Ticket& ticket : tickets) {
      if (ticket.piece == 0) queue_.push_back(ticket.request);
    }
    add_thread();
  }
  shared_->has_work.notify_one();
}

Blob ReadAhead::take(const Ticket& ticket, const std::atomic<bool>& cancelled) {
  Request& request = *ticket.request;
  if (request.claim()) {
    if (request.pieces.size() <= 1) return read(request.part);
    fulfil(request);
  }
  std::unique_lock lock(shared_->mutex);
  while (request.state != Request::State::kRead) {
    if (cancelled || Threads::is_awaited()) fail("the read is no longer wanted");
    request.has_come.wait_for(lock, std::chrono::milliseconds(20));
  }
  const bool was_spent = shared_->held_bytes > budget_ / 2 && request.budgeted_bytes > 0;
  // The other pieces may wait for long, and must not keep what is needed sooner from being read.
  request.leave_budget();
  lock.unlock();
  if (was_spent) shared_->has_work.notify_one();
  if (request.error) std::rethrow_exception(request.error);
  return std::move(request.blobs[ticket.piece]);
}

/// Requires that this thread has claimed it.
void ReadAhead::fulfil(Request& request) {
  std::size_t bytes = 0;
  try {
    if (request.pieces.size() <= 1) {
      bytes = request.blobs.emplace_back(read(request.part)).size;
    } else {
      const Blob whole = timed_read(request.part, {});
      for (const Part::Range& piece : request.pieces) {
        request.blobs.push_back({buffers_.acquire(piece.length), piece.length});
        std::memcpy(request.blobs.back().data.get(),
                    whole.data.get() + (piece.offset - request.pieces[0].offset), piece.length);
        bytes += piece.length;
      }
    }
  } catch (const std::exception&) {
    request.error = std::current_exception();
  }
  const std::lock_guard lock(shared_->mutex);
  shared_->held_bytes += request.budgeted_bytes = bytes;
  request.state = Request::State::kRead;
  request.has_come.notify_all();
}

Blob ReadAhead::timed_read(const Part& part, SampleLimit limit) {
  const Clock::time_point start = Clock::now();
  Blob blob = read_part(part, buffers_, limit);
  note(Clock::now() - start, blob.size);
  return blob;
}

// Requires the lock. Each thread that finds work starts the next, so none starts without need.
void ReadAhead::add_thread() {
  if (is_stopping_ || in_flight_ < threads_.size() || threads_.size() >= in_flight_allowed_) return;
  try {
    threads_.start("feedline-read", [this] { serve(); });
  } catch (const std::system_error&) {
    // Those that exist do the work, or else the callers.
  }
}

/// Null once the stage stops.
std::shared_ptr<ReadAhead::Request> ReadAhead::next_request() {
  std::unique_lock lock(shared_->mutex);
  for (;;) {
    shared_->has_work.wait(lock, [&] {
      const std::size_t promised =
          shared_->held_bytes + std::max(bytes_in_flight_, in_flight_ * usual_bytes_);
      return is_stopping_ ||
             (!queue_.empty() && in_flight_ < in_flight_allowed_ && promised < budget_);
    });
    if (is_stopping_) return nullptr;
    auto request = queue_.front().lock();
    queue_.pop_front();
    if (!request || !request->claim()) continue;
    ++in_flight_;
    bytes_in_flight_ += request->known_bytes();
    if (!queue_.empty()) {
      add_thread();
      shared_->has_work.notify_one();
    }
    return request;
  }
}

void ReadAhead::serve() {
  while (const auto request = next_request()) {
    fulfil(*request);
    const std::lock_guard lock(shared_->mutex);
    --in_flight_;
    bytes_in_flight_ -= request->known_bytes();
  }
}

void ReadAhead::note(Clock::duration time, std::size_t bytes) {
  bytes_ += static_cast<std::int64_t>(bytes);
  const std::int64_t spent = nanoseconds_ += std::chrono::nanoseconds(time).count();
  if (++reads_ < kReadsPerVerdict && spent < kNanosecondsPerVerdict) return;
  const std::int64_t reads = reads_.exchange(0);
  if (reads == 0) return;
  const std::int64_t latency = nanoseconds_.exchange(0) / reads;
  const std::int64_t size = bytes_.exchange(0) / reads;
  usual_bytes_ = size;
  is_useful_ = is_slow_ = latency > kCachedNanoseconds + size;
  // It falls slowly, since one verdict may rest on a few lucky reads.
  const auto wanted = static_cast<std::size_t>(is_slow_ ? latency / kNanosecondsBetweenReads : 0);
  in_flight_allowed_ =
      std::clamp(std::max(wanted, in_flight_allowed_ * 7 / 8), kFewestInFlight, kMostInFlight);
}

}  // namespace feedline
