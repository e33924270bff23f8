#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/export.h"
#include "feedline/launcher.h"
#include "feedline/tensor.h"

namespace feedline {

/// Puts questions to worker processes, and keeps each answer until it is taken, so that the caller
/// decides their order. Every question is answered: once a worker dies, all that remain fail within
/// a second.
///
/// Any thread may ask, wait and take. The workers end with it, on the thread that closes it. In a
/// forked child an inherited gatherer throws when used and is safe to destroy.
class FEEDLINE_EXPORT Gatherer {
 public:
  struct Question {
    /// Opaque, and of any length.
    std::string bytes;
    /// For messages, such as "batch 3". They name a sample too if Answer::set_step points to one.
    std::string name;
    std::vector<std::int64_t> samples;
    /// A worker answers its questions in the order asked. The default is the first to come free.
    std::optional<std::size_t> worker;
  };

  /// Stands for an answer, and may outlive the gatherer. Letting it go withdraws the question.
  class FEEDLINE_HIDDEN Pending;
  using Ticket = std::shared_ptr<Pending>;
  using AroundWait = std::function<void(const std::function<void()>& wait)>;

  /// Each worker that `launcher` starts must call serve_questions. `around_wait` is as in Hooks.
  Gatherer(std::size_t workers, std::shared_ptr<Launcher> launcher, AroundWait around_wait = {});
  ~Gatherer();
  Gatherer(const Gatherer&) = delete;
  Gatherer& operator=(const Gatherer&) = delete;

  /// Never waits.
  Ticket ask(Question question);
  /// The place of the first ticket whose answer has come, or nothing if none does within 50 ms.
  std::optional<std::size_t> wait_for_any(std::span<const Ticket> tickets);
  /// The bytes of an answer that has come, in the worker's shared memory. They never change and may
  /// outlive the gatherer. Throws the failure instead: a WorkerError if the handler threw a type of
  /// its own.
  static Tensor take(const Ticket& ticket);

  /// Describes each busy worker, for a timeout's message.
  std::vector<std::string> work_in_hand();
  /// Ends the workers, even stuck ones, and fails what they have not answered. Repeatable.
  void close();

 private:
  struct FEEDLINE_HIDDEN Impl;
  FEEDLINE_HIDDEN Impl& impl() const;
  std::unique_ptr<Impl> impl_;
};

/// Takes a worker's answer. Valid only during the call it is passed to.
class FEEDLINE_EXPORT Answer {
 public:
  /// Copies bytes to the end of the answer, at a multiple of `alignment`, and returns where.
  virtual std::size_t append(std::string_view bytes, std::size_t alignment = 1) = 0;
  /// Says which of the question's samples is in hand, in case the worker dies or hangs.
  virtual void set_step(std::size_t step) = 0;

 protected:
  ~Answer() = default;
};

/// The body of a gatherer's worker. Returns when the gatherer closes; the caller keeps `socket`.
FEEDLINE_EXPORT void serve_questions(
    int socket, const std::function<void(std::string_view question, Answer&)>& handler);

}  // namespace feedline
