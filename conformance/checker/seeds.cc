// Shuffling loaders with different seeds give different orders.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class Seeds final : public Check {
 public:
  void observe(const Moment& now) override {
    if (now.call != Call::kNext || !now.workload.shuffle) return;
    Ids& so_far = orders_[{now.at.loader, now.at.epoch}];
    std::ranges::copy(ids_of(now.reply), std::back_inserter(so_far));
    if (now.reply.outcome != Outcome::kStop) return;
    const Ids order = std::exchange(so_far, {});
    if (order.size() < kSignificantLength) return;

    const std::int64_t seed = now.workload.seed;
    const std::int64_t first = seed_of_.try_emplace(order, seed).first->second;
    if (first == seed) return;
    now.report("seed-ignored",
               fmt::format("ended an epoch with seed {} in the order that seed {} gave, {}", seed,
                           first, spell(order)),
               order);
  }

 private:
  /// The order so far, for each loader and epoch.
  std::map<std::pair<std::optional<int>, std::int64_t>, Ids> orders_;
  std::map<Ids, std::int64_t> seed_of_;
};

}  // namespace

std::unique_ptr<Check> check_seeds() { return std::make_unique<Seeds>(); }

}  // namespace feedline::conformance
