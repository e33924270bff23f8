#include "scenarios/script.h"

namespace feedline::conformance {

Loader::Loader(Session& session, const Workload& workload)
    : session_(&session), number_(session.new_loader_number()), too_many_steps_(workload.size + 2) {
  session.call({Call::kOpen, number_, workload});
}

bool Loader::call(Call what) const { return ask(what) == Outcome::kOk; }

Outcome Loader::take(std::int64_t steps) const {
  Outcome outcome = Outcome::kOk;
  while (outcome == Outcome::kOk && steps-- > 0) outcome = ask(Call::kNext);
  return outcome;
}

bool Loader::finish_epoch() const {
  return take(too_many_steps_) == Outcome::kStop && take(1) == Outcome::kStop && call(Call::kReset);
}

void Loader::run_epochs(int count) const {
  while (count > 0 && finish_epoch()) --count;
}

}  // namespace feedline::conformance
