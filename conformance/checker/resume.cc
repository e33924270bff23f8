// A restored loader continues exactly like the uninterrupted one: its rank's first in the history.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "checker/check.h"
#include "checker/delivery.h"

namespace feedline::conformance {
namespace {

class Resume final : public Check {
 public:
  void observe(const Moment& now) override {
    if (!now.at.loader) return;
    Loader& loader = loaders_[*now.at.loader];
    if (now.is(Call::kSave)) restores_behind_[now.reply.state] = loader.restores;
    if (now.is(Call::kRestore)) loader.restores = restores_behind_[now.request.saved] + 1;
    if (now.is(Call::kReset)) loader.moved_on = true;
    if (now.call != Call::kNext || now.reply.outcome == Outcome::kError) return;

    const Delivery got(now.reply);
    const auto [unbroken, is_new] = steps_.try_emplace(key(now, now.at.step), got);
    if (loader.difference.empty() && (is_new ? loader.restores > 0 : got != unbroken->second)) {
      loader.difference = is_new ? "went on past the unbroken run's end"
                                 : got.contrast(unbroken->second, "the unbroken run");
      loader.diverged_at = now.at.step;
    }
    if (loader.difference.empty()) return;
    // Only the rest of the epoch shows whether samples were replayed, skipped or just reordered.
    loader.since.insert(got.ids.begin(), got.ids.end());
    if (got.stopped || is_new) name_difference(now, loader);
  }

 private:
  struct Loader {
    /// The number of restores in this loader's ancestry, including those of earlier loaders.
    int restores = 0;
    /// Whether it has left the epoch that it was restored in.
    bool moved_on = false;
    std::string difference;
    std::int64_t diverged_at = 0;
    /// The samples that it has given from `diverged_at` on.
    std::multiset<Id> since;
  };

  /// The rank, epoch and step.
  using Key = std::tuple<int, std::int64_t, std::int64_t>;

  static Key key(const Moment& now, std::int64_t step) {
    return {now.workload.rank, now.at.epoch, step};
  }

  void name_difference(const Moment& now, const Loader& loader) {
    if (named_) return;
    named_ = true;
    const auto divergence = fmt::format("in step {} it {}", loader.diverged_at, loader.difference);
    if (loader.restores == 0) {
      return now.report("unrepeatable-run", "was never restored, but " + divergence);
    }
    if (loader.restores > 1 || loader.moved_on) {
      return now.report(
          "resume-poison",
          fmt::format("was {}, and {}",
                      loader.moved_on ? "restored in an earlier epoch" : "restored a second time",
                      divergence));
    }
    std::multiset<Id> owed;
    for (auto step = loader.diverged_at; steps_.contains(key(now, step)); ++step) {
      const Delivery& unbroken = steps_.at(key(now, step));
      if (unbroken.stopped) break;
      owed.insert(unbroken.ids.begin(), unbroken.ids.end());
    }
    Ids surplus;
    Ids missing;
    std::ranges::set_difference(loader.since, owed, std::back_inserter(surplus));
    std::ranges::set_difference(owed, loader.since, std::back_inserter(missing));
    if (!surplus.empty()) {
      now.report(
          "resume-replay",
          fmt::format("had given {} again since its restore: {}", spell(surplus), divergence),
          surplus);
    } else if (!missing.empty()) {
      now.report("resume-skip",
                 fmt::format("had left out {} since its restore: {}", spell(missing), divergence),
                 missing);
    } else {
      now.report("unrepeatable-run", "lost no sample to its restore, but " + divergence);
    }
  }

  std::map<Key, Delivery> steps_;
  std::map<int, Loader> loaders_;
  /// For each saved state, the `restores` of the loader that saved it.
  std::map<std::string, int> restores_behind_;
  /// Only the first divergence is named, as a diverged loader would go on to match every anomaly.
  bool named_ = false;
};

}  // namespace

std::unique_ptr<Check> check_resume() { return std::make_unique<Resume>(); }

}  // namespace feedline::conformance
