// A loader that skips a bad sample reports which one.

#include <fmt/format.h>

#include <algorithm>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class Skips final : public Check {
 public:
  void observe(const Moment& now) override {
    if (!now.is(Call::kSkipped)) return;
    const Id bad = now.workload.mishap_at;
    named_ |= std::ranges::any_of(now.reply.skipped, [&](const std::string& words) {
      return words.find(fmt::format("sample {}", bad)) != std::string::npos;
    });
    // Only a rank that met the sample can list it. Ranks are asked in order, so wait for the last.
    if (named_ || now.workload.rank + 1 < now.workload.ranks) return;
    now.report("swallowed-error",
               fmt::format("had passed over sample {}, and no rank lists it as skipped", bad),
               {bad});
  }

 private:
  bool named_ = false;
};

}  // namespace

std::unique_ptr<Check> check_skips() { return std::make_unique<Skips>(); }

}  // namespace feedline::conformance
