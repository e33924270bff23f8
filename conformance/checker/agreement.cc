// Loaders with the same seed and rank give the same samples, and draws, at the same step.

#include <fmt/format.h>

#include <tuple>

#include "checker/check.h"
#include "checker/delivery.h"

namespace feedline::conformance {
namespace {

class Agreement final : public Check {
 public:
  void observe(const Moment& now) override {
    if (now.call != Call::kNext || now.reply.outcome == Outcome::kError) return;
    const Delivery got(now.reply);
    const Key key{now.workload.seed, now.workload.rank, now.at.epoch, now.at.step};
    const Step& first = steps_.try_emplace(key, Step{now.at.line, got}).first->second;
    if (got == first.delivery) return;
    now.report("unrepeatable-run",
               got.contrast(first.delivery, fmt::format("the loader with the same seed on {}",
                                                        now.origins.spell(first.line))),
               got.ids);
  }

 private:
  /// The seed, rank, epoch and step.
  using Key = std::tuple<std::int64_t, int, std::int64_t, std::int64_t>;

  struct Step {
    std::int64_t line;
    Delivery delivery;
  };

  /// The first delivery seen for each key, which later ones must match.
  std::map<Key, Step> steps_;
};

}  // namespace

std::unique_ptr<Check> check_agreement() { return std::make_unique<Agreement>(); }

}  // namespace feedline::conformance
