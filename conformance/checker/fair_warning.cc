// A loader that loses samples to its settings warns of it. A warning that also comes where nothing
// is lost tells its user nothing, and does not count.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class FairWarning final : public Check {
 public:
  void observe(const Moment& now) override {
    if (!now.at.loader) return;
    auto& [warnings, seen] = loaders_[*now.at.loader];
    warnings.insert(now.reply.warnings.begin(), now.reply.warnings.end());
    for (const Id id : ids_of(now.reply)) seen.insert(id);
    if (!now.is(Call::kNext, Outcome::kStop)) return;

    Ids lost;
    for (Id id = 0; id < now.workload.size; ++id) {
      if (!seen.contains(id)) lost.push_back(id);
    }
    if (lost.empty()) {
      idle_.insert(warnings.begin(), warnings.end());
    } else if (std::ranges::includes(idle_, warnings)) {
      now.report("padding-counted",
                 fmt::format("had kept padding in place of {}, with no warning{}", spell(lost),
                             warnings.empty() ? "" : " but one that also comes when all is well"),
                 lost);
    }
  }

 private:
  struct Loader {
    std::set<std::string> warnings;
    std::set<Id> seen;
  };

  std::map<int, Loader> loaders_;
  std::set<std::string> idle_;
};

}  // namespace

std::unique_ptr<Check> check_fair_warning() { return std::make_unique<FairWarning>(); }

}  // namespace feedline::conformance
