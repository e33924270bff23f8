// The saved loaders and those restored from them together deliver one epoch: each sample once, in
// any order. If a restore is refused, nothing more is checked.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checker/check.h"
#include "checker/delivery.h"

namespace feedline::conformance {
namespace {

class Completion final : public Check {
 public:
  void observe(const Moment& now) override {
    // errors.cc decides whether the error itself was acceptable.
    refused_ |= now.reply.outcome == Outcome::kError;
    if (refused_ || now.has_reported("resume-replay")) return;
    if (now.is(Call::kNext)) observe_step(now);
    if (now.is(Call::kNext, Outcome::kStop)) observe_stop(now);
  }

 private:
  void observe_step(const Moment& now) {
    Ids again;
    for (const Id id : Delivery(now.reply).ids) {
      if (!given_.insert(id).second) again.push_back(id);
    }
    if (again.empty()) return;
    now.report("resume-replay",
               fmt::format("gave {}, which the epoch had already had", spell(again)), again);
  }

  void observe_stop(const Moment& now) {
    stopped_ranks_.insert(now.workload.rank);
    const std::int64_t lost = now.workload.size - std::ssize(given_);
    if (std::ssize(stopped_ranks_) < now.workload.ranks || lost <= 0) return;
    Ids some;
    for (Id id = 0; std::ssize(some) < std::min(lost, kMostSpelled); ++id) {
      if (!given_.contains(id)) some.push_back(id);
    }
    now.report("resume-skip", fmt::format("ended the restored epoch without {}", spell(some, lost)),
               some);
  }

  std::set<Id> given_;
  std::set<int> stopped_ranks_;
  bool refused_ = false;
};

}  // namespace

std::unique_ptr<Check> check_completion() { return std::make_unique<Completion>(); }

}  // namespace feedline::conformance
