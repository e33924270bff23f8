#pragma once

#include <sys/types.h>

#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engine/workers/worker.h"
#include "feedline/launcher.h"

namespace feedline {

/// Takes replies, on the pool's thread or the submitter's. Must not throw or call the pool.
class Receiver {
 public:
  virtual void receive(std::size_t tag, Reply reply) = 0;
  /// What a worker is doing at this step of a request, such as "sample 7". On any thread.
  virtual std::string describe(std::size_t tag, std::size_t step) const = 0;

 protected:
  ~Receiver() = default;
};

struct Request {
  /// Opaque, and at most kMaxRequestBytes.
  std::string bytes;
  /// Letting the receiver go makes the request stale: it is not started, or its reply is dropped.
  std::weak_ptr<Receiver> receiver;
  std::size_t tag = 0;
  /// For stateful work: requests for one worker run in the order submitted.
  std::optional<std::size_t> worker;
  /// Whether the request is quick enough that several may queue at one worker.
  bool brief = false;
};

/// Hands requests to worker processes that run serve(), oldest first, as they come free. Every
/// request is answered: once a worker dies, all that remain fail within a second.
///
/// submit() is thread-safe; the rest belongs to the owner.
class WorkerPool {
 public:
  /// Throws Error if the launcher forks and CUDA has been initialised.
  WorkerPool(std::size_t workers, std::shared_ptr<Launcher> launcher);
  ~WorkerPool() { close(); }
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  void submit(Request request);
  std::vector<pid_t> pids() const;
  /// Describes each busy worker, for a timeout's message.
  std::vector<std::string> work_in_hand();
  /// Ends the workers, even stuck ones, and fails what they have not answered. Repeatable.
  void close();

 private:
  struct Sent {
    Request request;
    std::size_t chunk;
  };
  struct Slot {
    std::unique_ptr<Worker> worker;
    std::deque<Sent> sent;
  };

  void dispatch();
  void listen();
  bool collect(Slot& slot);
  std::exception_ptr death_of(const Slot& slot);
  static std::string task_of(const Slot& slot);
  void break_down(const std::exception_ptr& cause);
  void fail_requests(Slot& slot);

  std::shared_ptr<Launcher> launcher_;
  Descriptor closing_;
  std::mutex mutex_;
  std::vector<Slot> slots_;
  std::deque<Request> queue_;
  /// Why no more requests are taken.
  std::exception_ptr broken_;
  std::thread listener_;
};

}  // namespace feedline
