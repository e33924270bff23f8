#include "runner/testee.h"

#include <fmt/format.h>

#include <algorithm>

#include "history/json.h"

namespace feedline::conformance {
namespace {

/// Importing a framework from a cold disk is slow, and is not what is being judged.
constexpr Seconds kTimeToStart{60};
/// Far more than any loader promises, so that a busy machine does not pass for a leak.
constexpr Seconds kTimeForWorkersToEnd{10};

}  // namespace

Testee::Testee(const RunOptions& options, bool with_stand_in_driver)
    : process_(options.command, with_stand_in_driver ? options.driver_folder : ""),
      deadline_(options.deadline) {
  try {
    hello_ = decode<Hello>(process_.receive(std::max(deadline_, kTimeToStart)));
    if (hello_.protocol != kFormatVersion) {
      throw Malformed(
          fmt::format("it speaks protocol {}, not {}", hello_.protocol, kFormatVersion));
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("the testee did not start: {}\n{}", error.what(), take_output()));
  }
}

Reply Testee::ask(const Request& request) {
  try {
    process_.send(encode(request));
    auto reply = decode<Reply>(process_.receive(deadline_));
    if (request.call == Call::kStopWorkers || request.call == Call::kClose) {
      reply.survivors = survivors(reply.workers, std::min(deadline_, kTimeForWorkersToEnd));
    }
    return reply;
  } catch (const NoAnswer& failure) {
    return {.outcome = failure.outcome, .message = failure.what()};
  } catch (const Malformed& error) {
    return {.outcome = Outcome::kRubbish, .message = error.what()};
  }
}

}  // namespace feedline::conformance
