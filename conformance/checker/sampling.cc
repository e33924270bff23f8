// Judges a loader that is meant to repeat samples or to leave some out. Its ranks and workers must
// still not copy each other, and repeated augmentation must give as many copies as it says.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "checker/intent.h"
#include "checker/numbering.h"
#include "checker/odds.h"
#include "checker/streams.h"

namespace feedline::conformance {
namespace {

/// The log odds against another fair stream having the same first `rows`. What is drawn with
/// replacement may be whole shards, so there a run of consecutive samples counts as one draw.
double log_odds_of_copy(const Job& job, const Numbering& numbering, const Stream& stream,
                        std::int64_t rows) {
  const auto continues = [&](std::int64_t place) {
    const auto& files = stream.share->files;
    if (!numbering.is_given() && !files.empty()) {
      return files[stream.rows[place]] == files[stream.rows[place - 1]];
    }
    return stream.continues_at(place, numbering);
  };
  std::set<Id> draws;
  constexpr std::size_t kEnoughDraws = 64;
  for (std::int64_t place = 0; place < rows && draws.size() < kEnoughDraws; ++place) {
    if (place > 0 && job.workload.intent.replacement && continues(place)) continue;
    draws.insert(stream.id(place));
  }
  return log_factorial(std::ssize(draws));
}

class Sampling final : public JobCheck {
 public:
  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Intent& intent = job.workload.intent;
    if (owes_each_sample(intent)) return;
    if (intent.repeats == 1) return judge_copies(job, job.epochs[index], now);
    if (!draws_freely(intent)) judge_repeats(job, job.epochs[index], now);
  }

 private:
  void judge_copies(const Job& job, const Epoch& epoch, const Moment& now) {
    if (now.has_reported("replicated-stream")) return;
    std::vector<std::pair<Ids, Stream>> streams;
    for (Stream& stream : streams_of(epoch, job.workload.workers)) {
      Ids ids = stream.ids();
      streams.emplace_back(std::move(ids), std::move(stream));
    }
    // A stream that another one starts with is then just before one that does.
    std::ranges::stable_sort(streams, {}, &std::pair<Ids, Stream>::first);
    const double pairs = 0.5 * std::ssize(streams) * (std::ssize(streams) - 1);
    std::optional<Numbering> numbering;
    for (std::size_t index = 1; index < streams.size(); ++index) {
      const auto& [ids, original] = streams[index - 1];
      const auto& [longer, copy] = streams[index];
      if (std::ranges::mismatch(ids, longer).in1 != ids.end()) continue;
      if (!numbering) numbering.emplace(job);
      const double odds = log_odds_of_copy(job, *numbering, copy, std::ssize(ids));
      log_odds_ += std::max(odds - std::log(pairs), 0.0);
      if (log_odds_ < std::log(kOdds)) continue;
      const bool ranks = copy.share != original.share && job.workload.intent.replicas == 1;
      return now.report_epoch(
          copy.at(0), "replicated-stream",
          fmt::format("{} gave the same samples as {}, in the same order: {}{}", copy.name(),
                      original.name(), job.spell(ids),
                      ranks ? ". If they are model-parallel, declare that with --replicas" : ""),
          ids);
    }
    if (!numbering) log_odds_ = 0;
  }

  static void judge_repeats(const Job& job, const Epoch& epoch, const Moment& now) {
    const std::int64_t meant = job.workload.intent.repeats;
    if (!epoch.whole() || epoch.rows == 0) return;
    std::int64_t wrong = 0;
    std::pair<std::int64_t, std::int64_t> commonest;
    for (const auto& [copies, samples] : epoch.samples_by_copies) {
      if (copies == meant) continue;
      wrong += samples;
      if (samples > commonest.second) commonest = {copies, samples};
    }
    // The last step may be padded or cut off in the middle of a sample's copies.
    if (wrong <= std::min(job.groups() * epoch.widest_step, (epoch.distinct + 1) / 2)) return;
    const auto [copies, samples] = commonest;
    // Augmented copies differ, and data may hold duplicates.
    if (job.workload.identity == Identity::kContent &&
        (copies < meant || 2 * samples < epoch.distinct))
      return;
    now.report_epoch(
        epoch.last, copies % meant == 0 ? "replicated-stream" : "wrong-frequency",
        fmt::format("{} of the {} samples came {} {} each, where each was to come {}", samples,
                    epoch.distinct, copies, copies == 1 ? "time" : "times", meant));
  }

  /// Over the latest epochs in which some streams were alike.
  double log_odds_ = 0;
};

}  // namespace

std::unique_ptr<Check> check_sampling() { return std::make_unique<EachJob<Sampling>>(); }

}  // namespace feedline::conformance
