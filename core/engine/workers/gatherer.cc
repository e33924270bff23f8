#include "feedline/gatherer.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/fail.h"
#include "base/limits.h"
#include "base/wire.h"
#include "engine/workers/errors.h"
#include "engine/workers/monitor.h"
#include "engine/workers/pool.h"
#include "engine/workers/serve.h"

namespace feedline {
namespace {

/// A question that is too long for one request goes in several, each of which starts with this.
struct Part {
  bool is_first;
  bool is_last;
};

/// Tickets share it, as they may outlive their gatherer.
struct Arrivals {
  explicit Arrivals(Gatherer::AroundWait hook) : around_wait(std::move(hook)) {}

  Gatherer::AroundWait around_wait;
  Monitor monitor{around_wait};
};

class SharedMemoryAnswer final : public Answer {
 public:
  explicit SharedMemoryAnswer(ReplyWriter& reply) : reply_(reply) {}

  std::size_t append(std::string_view bytes, std::size_t alignment) override {
    return reply_.append(bytes.data(), bytes.size(), alignment);
  }
  // Step 0 is where a worker starts, and so names no sample.
  void set_step(std::size_t step) override { reply_.set_step(step + 1); }

 private:
  ReplyWriter& reply_;
};

}  // namespace

/// A request's tag says whether it is the question's last part.
class Gatherer::Pending final : public Receiver {
 public:
  Pending(Question question, std::shared_ptr<Arrivals> arrivals)
      : name_(std::move(question.name)),
        samples_(std::move(question.samples)),
        arrivals_(std::move(arrivals)) {}

  std::string describe(std::size_t /*tag*/, std::size_t step) const override {
    if (step == 0 || step > samples_.size()) return name_;
    return fmt::format("sample {} of the data set, in {}", samples_[step - 1], name_);
  }

  void receive(std::size_t tag, Reply received) override {
    if (tag == 0) return;
    reply = std::move(received);
    arrivals_->monitor.update([&] { has_come = true; });
  }

  Reply reply;
  std::atomic<bool> has_come{false};

 private:
  std::string name_;
  std::vector<std::int64_t> samples_;
  std::shared_ptr<Arrivals> arrivals_;
};

struct Gatherer::Impl {
  Impl(std::size_t workers, std::shared_ptr<Launcher> launcher, AroundWait around_wait)
      : arrivals(std::make_shared<Arrivals>(std::move(around_wait))),
        pool(workers, std::move(launcher)) {}

  ProcessTag process;
  std::shared_ptr<Arrivals> arrivals;
  WorkerPool pool;
  /// Keeps the parts of two long questions apart.
  std::mutex asking;
  std::size_t long_questions = 0;
};

Gatherer::Gatherer(std::size_t workers, std::shared_ptr<Launcher> launcher,
                   AroundWait around_wait) {
  require_within(1, kMostAtOnce, static_cast<std::int64_t>(workers), "workers");
  impl_ = std::make_unique<Impl>(workers, std::move(launcher), std::move(around_wait));
}

Gatherer::~Gatherer() {
  // Its thread does not exist in a forked child, and its workers are not the child's to end.
  if (impl_->process.inherited()) std::ignore = impl_.release();
}

Gatherer::Impl& Gatherer::impl() const {
  if (impl_->process.inherited()) fail("these workers belong to the process that started them");
  return *impl_;
}

Gatherer::Ticket Gatherer::ask(Question question) {
  constexpr std::size_t kLongestPart = kMaxRequestBytes - sizeof(Part);
  std::string message;
  put_text(message, question.name);
  message += question.bytes;

  const std::lock_guard lock(impl().asking);
  std::optional<std::size_t> worker = question.worker;
  if (!worker && message.size() > kLongestPart) worker = impl_->long_questions++;
  auto ticket = std::make_shared<Pending>(std::move(question), impl_->arrivals);
  for (std::size_t sent = 0; sent < message.size(); sent += kLongestPart) {
    const Part part{sent == 0, sent + kLongestPart >= message.size()};
    std::string bytes;
    put(bytes, part);
    bytes.append(message, sent, kLongestPart);
    impl_->pool.submit({std::move(bytes), ticket, part.is_last ? 1U : 0U, worker});
  }
  return ticket;
}

std::optional<std::size_t> Gatherer::wait_for_any(std::span<const Ticket> tickets) {
  auto first = tickets.end();
  const auto found = [&] {
    first = std::ranges::find_if(tickets, [](const Ticket& each) { return each->has_come.load(); });
    return first != tickets.end();
  };
  if (!found() && !impl().arrivals->monitor.wait_once(found)) return std::nullopt;
  return first - tickets.begin();
}

Tensor Gatherer::take(const Ticket& ticket) {
  if (!ticket->has_come) fail("that answer has not come yet");
  const Reply& reply = ticket->reply;
  if (reply.error) std::rethrow_exception(reply.error);
  return {reply.data, DType::kUInt8, {static_cast<std::int64_t>(reply.size)}};
}

std::vector<std::string> Gatherer::work_in_hand() { return impl().pool.work_in_hand(); }

void Gatherer::close() {
  if (!impl_->process.inherited()) impl_->pool.close();
}

void serve_questions(int socket, const std::function<void(std::string_view, Answer&)>& handler) {
  std::string message;
  serve(socket, [&](std::string_view bytes, ReplyWriter& reply) {
    WireReader request(bytes);
    const auto part = request.get<Part>();
    if (part.is_first) message.clear();  // The one before may have been withdrawn halfway.
    message += request.rest();
    if (!part.is_last) return;

    WireReader question(message);
    const std::string name(question.text());
    SharedMemoryAnswer answer(reply);
    try {
      handler(question.rest(), answer);
    } catch (const std::exception& error) {
      rethrow_naming_type(error, name);
    }
  });
}

}  // namespace feedline
