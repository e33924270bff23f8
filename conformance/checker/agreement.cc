// Loaders with the same seed give the same samples at the same step.

#include <fmt/format.h>

#include <tuple>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

class Agreement final : public Check {
 public:
  void observe(const Moment& now) override {
    if (now.call != Call::kNext || now.reply.outcome == Outcome::kError) return;
    const Ids ids = ids_of(now.reply);
    const Step& first =
        steps_.try_emplace({now.workload.seed, now.at.epoch, now.at.step}, Step{now.at.line, ids})
            .first->second;
    if (ids == first.ids) return;
    now.report("unrepeatable-run",
               fmt::format("gave {} where the loader with the same seed on line {} gave {}",
                           spell(ids), first.line, spell(first.ids)),
               ids);
  }

 private:
  struct Step {
    std::int64_t line;
    Ids ids;
  };

  /// The first to arrive, by seed, epoch and step.
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, Step> steps_;
};

}  // namespace

std::unique_ptr<Check> check_agreement() { return std::make_unique<Agreement>(); }

}  // namespace feedline::conformance
