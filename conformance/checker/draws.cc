// No generator gives the same random numbers again, in another worker, rank or epoch.

#include <fmt/format.h>

#include <utility>

#include "checker/check.h"
#include "checker/delivery.h"

namespace feedline::conformance {
namespace {

/// Among a thousand draws of 32 bits, chance repeats one in 10^4 runs, and three in 10^12.
constexpr int kSignificantRepeats = 3;

class Randomness final : public Check {
 public:
  void observe(const Moment& now) override {
    for (const Batch& batch : now.reply.batches) {
      if (batch.draws.size() != batch.ids.size()) {
        return now.report("field-mismatch", fmt::format("gave {} samples, but draws for {}",
                                                        batch.ids.size(), batch.draws.size()));
      }
      for (std::size_t row = 0; row < batch.ids.size(); ++row) {
        if (is_data(batch, row)) observe_row(now, batch.ids[row], batch.draws[row]);
      }
    }
  }

 private:
  struct Draw {
    std::int64_t line;
    Id id;
  };

  void observe_row(const Moment& now, Id id, const std::vector<std::int64_t>& numbers) {
    for (std::size_t generator = 0; generator < numbers.size(); ++generator) {
      const auto [first, is_new] =
          draws_.try_emplace({generator, numbers[generator]}, Draw{now.at.line, id});
      if (is_new || ++repeats_ < kSignificantRepeats) continue;
      now.report("cloned-rng",
                 fmt::format("drew {} from generator {} for sample {}, as was drawn for sample {} "
                             "on {}",
                             numbers[generator], generator, id, first->second.id,
                             now.origins.spell(first->second.line)),
                 {id, first->second.id});
    }
  }

  /// The first occurrence of each number from each generator.
  std::map<std::pair<std::size_t, std::int64_t>, Draw> draws_;
  int repeats_ = 0;
};

}  // namespace

std::unique_ptr<Check> check_draws() { return std::make_unique<Randomness>(); }

}  // namespace feedline::conformance
