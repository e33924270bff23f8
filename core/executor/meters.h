#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "feedline/pipeline.h"
#include "graph/plan.h"

namespace feedline {

using Clock = std::chrono::steady_clock;

/// A running total of time. Thread-safe.
class Meter {
 public:
  /// Adds its own lifetime.
  class Span {
   public:
    explicit Span(Meter& meter) : meter_(meter) {}
    ~Span() { meter_.add(Clock::now() - start_); }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;

   private:
    Meter& meter_;
    Clock::time_point start_ = Clock::now();
  };

  void add(Clock::duration time) { ticks_.fetch_add(time.count(), std::memory_order_relaxed); }
  double seconds() const { return std::chrono::duration<double>(Clock::duration(ticks_)).count(); }

 private:
  std::atomic<Clock::rep> ticks_{0};
};

/// What PipelineStats reports. Thread-safe.
struct Meters {
  PipelineStats read(const Plan& plan) const;

  /// In the order of the plan's operators.
  std::vector<Meter> operators;
  Meter sources, delivery;
  Meter waiting_for_sources, waiting_for_operators, waiting_for_gpu;
  std::atomic<std::int64_t> batches{0}, samples{0};
};

}  // namespace feedline
