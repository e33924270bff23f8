#include "scenarios/script.h"

#include <algorithm>
#include <utility>

namespace feedline::conformance {

Loader::Loader(Session& session, const Workload& workload)
    : session_(&session), number_(session.new_loader_number()), too_many_steps_(workload.size + 2) {
  session.call({Call::kOpen, number_, workload});
}

bool Loader::call(Call what) {
  Request request{what};
  if (what == Call::kReset || what == Call::kAbandon) request.epoch = epoch_ + 1;
  return ask(request).outcome == Outcome::kOk;
}

std::int64_t Loader::length() { return ask({Call::kLength}).length.value_or(0); }

Outcome Loader::take(std::int64_t steps) {
  Outcome outcome = Outcome::kOk;
  while (outcome == Outcome::kOk && steps-- > 0) {
    outcome = ask({Call::kNext}).outcome;
    if (outcome == Outcome::kOk) ++step_;
  }
  return outcome;
}

bool Loader::finish_epoch() {
  return take(too_many_steps_) == Outcome::kStop && take(1) == Outcome::kStop && call(Call::kReset);
}

void Loader::run_epochs(int count) {
  while (count > 0 && finish_epoch()) --count;
}

void Loader::set_epoch(std::int64_t epoch) { ask({.call = Call::kSetEpoch, .epoch = epoch}); }

Request Loader::save() {
  return {
      .call = Call::kRestore, .epoch = epoch_, .step = step_, .saved = ask({Call::kSave}).state};
}

bool Loader::restore(const Request& saved) { return ask(saved).outcome == Outcome::kOk; }

Reply Loader::ask(Request request) {
  request.loader = number_;
  if (request.epoch) {
    epoch_ = *request.epoch;
    step_ = request.step.value_or(0);
  }
  return session_->call(std::move(request));
}

std::vector<Loader> open_ranks(Session& session, Workload workload) {
  std::vector<Loader> loaders;
  for (workload.rank = 0; workload.rank < workload.ranks; ++workload.rank) {
    loaders.emplace_back(session, workload);
  }
  return loaders;
}

void run_ranks(Session& session, const Workload& workload, int count, bool ask_length) {
  auto loaders = open_ranks(session, workload);
  const auto run_epoch = [&](Loader& loader) {
    return (!ask_length || loader.call(Call::kLength)) && loader.finish_epoch();
  };
  while (count > 0 && std::ranges::all_of(loaders, run_epoch)) --count;
}

void stop_at_length(Session& session, const Workload& workload) {
  auto loaders = open_ranks(session, workload);
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (Loader& loader : loaders) {
      loader.take(std::min(loader.length(), workload.size));
      loader.call(Call::kAbandon);
    }
  }
}

}  // namespace feedline::conformance
