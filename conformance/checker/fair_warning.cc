// A loader that loses samples to its settings warns of it. A warning that also comes where nothing
// is lost tells its user nothing, and does not count.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class FairWarning final : public Check {
 public:
  void observe(const Moment& now) override {
    if (!now.at.loader) return;
    auto& [warned, warnings, seen] = loaders_[*now.at.loader];
    if (now.call == Call::kOpen) seen.clear();
    warned |= !now.reply.warnings.empty();
    warnings.insert(now.reply.warnings.begin(), now.reply.warnings.end());
    for (const Id id : ids_of(now.reply)) {
      if (id >= 0 && id < now.workload.size) seen.insert(id);
    }
    if (!now.is(Call::kNext, Outcome::kStop)) return;

    const std::int64_t count = now.workload.size - std::ssize(seen);
    if (count == 0) return idle_.merge(std::exchange(warnings, {}));
    while (!warnings.empty() && idle_.contains(*warnings.begin())) warnings.erase(warnings.begin());
    if (!warnings.empty() || now.has_reported("padding-counted")) return;

    Ids lost;
    for (Id id = 0; std::ssize(lost) < std::min(count, kMostSpelled); ++id) {
      if (!seen.contains(id)) lost.push_back(id);
    }
    now.report("padding-counted",
               fmt::format("had kept padding in place of {}, with no warning{}", spell(lost, count),
                           warned ? " but one that also comes when all is well" : ""),
               lost);
  }

 private:
  struct Loader {
    bool warned = false;
    /// Without those already found to be idle.
    std::set<std::string> warnings;
    std::set<Id> seen;
  };

  std::map<int, Loader> loaders_;
  std::set<std::string> idle_;
};

}  // namespace

std::unique_ptr<Check> check_fair_warning() { return std::make_unique<FairWarning>(); }

}  // namespace feedline::conformance
