#include "engine/executor/opening.h"

#include <chrono>
#include <system_error>
#include <thread>
#include <tuple>

#include "base/context.h"

namespace feedline {
namespace {

using Operators = std::vector<std::unique_ptr<Operator>>;

Operators create_all(const std::vector<const OperatorCall*>& calls) {
  Operators operators;
  for (const OperatorCall* call : calls) {
    try {
      operators.push_back(call->schema->create(Arguments(*call)));
    } catch (const Error& error) {
      throw with_context(error, call->label());
    }
  }
  return operators;
}

bool is_ready_within(const std::future<Operators>& future, int milliseconds) {
  return future.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
}

}  // namespace

Opening::Opening(const Plan& plan) : graph_(std::make_unique<std::vector<Node>>(plan.nodes)) {
  std::vector<const OperatorCall*> calls;
  calls.reserve(plan.operators.size());
  for (const PlannedCall& planned : plan.operators) calls.push_back(planned.call);
  std::packaged_task<Operators()> task([calls] { return create_all(calls); });
  operators_ = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error& error) {
    fail("cannot start a thread: {}", error.what());
  }
}

Opening::~Opening() {
  // The graph may hold a binding's objects, which that thread must not be the one to destroy.
  if (operators_.valid() && !is_ready_within(operators_, 0)) std::ignore = graph_.release();
}

void Opening::wait(const Monitor& monitor) const {
  for (bool is_ready = false; !is_ready;) {
    monitor.block_on([&] { is_ready = is_ready_within(operators_, 50); });
  }
}

}  // namespace feedline
