// When each sample's result is its own id, the list that the ranks gather is 0, 1, 2 and so on.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

void observe_gathering(const Moment& now) {
  if (!now.is(Call::kGather)) return;
  const Ids& results = now.reply.gathered;
  Ids samples(std::min(now.workload.size, std::ssize(results) + 1));
  std::iota(samples.begin(), samples.end(), 0);
  const auto [given, due] = std::ranges::mismatch(results, samples);
  if (given == results.end() && due == samples.end()) return;

  // The witness is the first wrong place: the sample that was due there, then the one that came.
  Ids witness;
  if (due != samples.end()) witness.push_back(*due);
  if (given != results.end()) witness.push_back(*given);
  now.report(
      "gather-mismatch",
      fmt::format("gathered {} results for {} samples on {} ranks, and place {} holds {}",
                  results.size(), now.workload.size, now.workload.ranks, due - samples.begin(),
                  given == results.end() ? "none" : fmt::format("sample {}'s", *given)),
      witness);
}

}  // namespace

std::unique_ptr<Check> check_gathering() {
  return std::make_unique<Stateless<observe_gathering>>();
}

}  // namespace feedline::conformance
