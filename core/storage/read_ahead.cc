#include "storage/read_ahead.h"

#include <algorithm>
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
  ~Request() { release(); }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  /// Whether this caller is the one to read it.
  bool claim() {
    State queued = State::kQueued;
    return state.compare_exchange_strong(queued, State::kReading);
  }
  Blob release() {
    shared_->held_bytes -= blob.size;
    return std::exchange(blob, {});
  }

  const Part part;
  std::atomic<State> state{State::kQueued};
  std::condition_variable has_come;
  Blob blob;
  std::exception_ptr error;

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
  for (Part& part : parts) tickets.push_back(std::make_shared<Request>(std::move(part), shared_));
  {
    const std::lock_guard lock(shared_->mutex);
    // Those that callers have done themselves would pile up while the budget is spent.
    while (!queue_.empty() && queue_.front().expired()) queue_.pop_front();
    queue_.insert(queue_.end(), tickets.begin(), tickets.end());
    add_thread();
  }
  shared_->has_work.notify_one();
  return tickets;
}

Blob ReadAhead::take(const Ticket& ticket, const std::atomic<bool>& cancelled) {
  if (ticket->claim()) return read(ticket->part);
  std::unique_lock lock(shared_->mutex);
  while (ticket->state != Request::State::kRead) {
    if (cancelled || Threads::is_awaited()) fail("the read is no longer wanted");
    ticket->has_come.wait_for(lock, std::chrono::milliseconds(20));
  }
  const bool was_spent = shared_->held_bytes > budget_ / 2;
  Blob blob = ticket->release();
  lock.unlock();
  if (was_spent) shared_->has_work.notify_one();
  if (ticket->error) std::rethrow_exception(ticket->error);
  return blob;
}

Blob ReadAhead::read(const Part& part) {
  const Clock::time_point start = Clock::now();
  Blob blob = read_part(part, buffers_, limit_);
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
ReadAhead::Ticket ReadAhead::next_request() {
  std::unique_lock lock(shared_->mutex);
  for (;;) {
    shared_->has_work.wait(lock, [&] {
      const std::size_t promised = shared_->held_bytes + in_flight_ * usual_bytes_;
      return is_stopping_ ||
             (!queue_.empty() && in_flight_ < in_flight_allowed_ && promised < budget_);
    });
    if (is_stopping_) return nullptr;
    Ticket request = queue_.front().lock();
    queue_.pop_front();
    if (!request || !request->claim()) continue;
    ++in_flight_;
    if (!queue_.empty()) {
      add_thread();
      shared_->has_work.notify_one();
    }
    return request;
  }
}

void ReadAhead::serve() {
  while (const Ticket request = next_request()) {
    try {
      request->blob = read(request->part);
    } catch (const std::exception&) {
      request->error = std::current_exception();
    }
    const std::lock_guard lock(shared_->mutex);
    --in_flight_;
    shared_->held_bytes += request->blob.size;
    request->state = Request::State::kRead;
    request->has_come.notify_one();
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
