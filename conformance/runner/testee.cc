#include "runner/testee.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "history/json.h"
#include "runner/usage.h"

namespace feedline::conformance {
namespace {

/// Importing a framework from a cold disk is slow, and is not what is being judged.
constexpr Seconds kTimeToStart{60};
/// Far more than any loader promises, so that a busy machine does not pass for a leak.
constexpr Seconds kTimeForWorkersToEnd{10};

/// Whatever the user has set, the engine must neither fall back to the CPU in a run on the GPU, nor
/// ignore the stand-in driver, nor demand a GPU of it.
Variables variables_for(const RunOptions& options, bool with_stand_in_driver) {
  if (options.on_gpu) return {{"FEEDLINE_DEVICE", "cuda"}};
  if (!with_stand_in_driver) return {};
  std::string path = options.driver_folder;
  if (const char* rest = std::getenv("LD_LIBRARY_PATH")) path += fmt::format(":{}", rest);
  return {{"FEEDLINE_DEVICE", ""}, {"LD_LIBRARY_PATH", path}};
}

}  // namespace

Testee::Testee(const RunOptions& options, bool with_stand_in_driver)
    : process_(options.command, variables_for(options, with_stand_in_driver)),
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
  send(request);
  return await(request);
}

void Testee::send(const Request& request) {
  asked_ = true;
  process_.send(encode(request));
}

Reply Testee::await(const Request& request) {
  Reply reply = receive();
  if (request.call == Call::kStopWorkers || request.call == Call::kClose) {
    reply.survivors = survivors(reply.workers, time_to_end());
  }
  const bool answered = reply.outcome == Outcome::kOk || reply.outcome == Outcome::kStop;
  if (!answered || !reply.survivors.empty()) ++bad_replies_;
  return reply;
}

Reply Testee::receive() {
  try {
    return decode<Reply>(process_.receive(deadline_));
  } catch (const NoAnswer& failure) {
    return {.outcome = failure.outcome, .message = failure.what()};
  } catch (const Malformed& error) {
    return {.outcome = Outcome::kRubbish, .message = error.what()};
  }
}

Reply Testee::kill() {
  const std::vector<int> family = processes();
  Reply reply{.leftovers = shared_memory_files(family)};
  ::kill(process_.pid(), SIGKILL);
  killed_ = true;
  reply.survivors = survivors(family, time_to_end());
  // Gently at first: Python's resource tracker ignores this, and tidies up once the rest are gone.
  for (const int pid : reply.survivors) ::kill(pid, SIGTERM);
  for (const int pid : survivors(reply.survivors, time_to_end())) ::kill(pid, SIGKILL);
  std::erase_if(reply.leftovers,
                [](const std::string& path) { return !std::filesystem::exists(path); });
  return reply;
}

std::vector<int> Testee::processes() const { return family_of(process_.pid()); }

std::vector<int> Testee::survivors_beside(const std::vector<int>& expected) const {
  std::vector<int> others = processes();
  std::erase_if(others, [&](int pid) { return std::ranges::count(expected, pid) > 0; });
  return survivors(others, time_to_end());
}

Seconds Testee::time_to_end() const { return std::min(deadline_, kTimeForWorkersToEnd); }

}  // namespace feedline::conformance
