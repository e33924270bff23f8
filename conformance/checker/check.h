#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "checker/checker.h"
#include "history/history.h"
#include "history/merge.h"

namespace feedline::conformance {

/// From this length on, equal orders are no accident: fair shuffles agree once in 479 million.
inline constexpr std::size_t kSignificantLength = 12;
/// The most sample ids that a sentence or a witness lists.
inline constexpr std::int64_t kMostSpelled = 8;

class Ledger;
struct Job;

/// Keeps the checker's time and memory proportional to the history's length, even if a workload
/// claims a huge size. An honest history earns what it spends, by listing its samples.
class Budget {
 public:
  /// Each sample in a line takes at least two bytes: a digit and a comma.
  void earn(std::string_view line) { left_ += std::ssize(line) / 2; }
  /// Throws Malformed if the budget is exceeded. `what` names the things counted.
  void spend(std::int64_t count, std::string_view what);

 private:
  std::int64_t left_ = 1 << 16;
};

/// What the checks have found so far. Judgement describes the members.
struct Findings {
  /// Each keeps only the first of a kind.
  void report(Anomaly anomaly);
  void note(Anomaly anomaly);
  /// As Moment's.
  void leave_unjudged(std::string why);
  void mention_gap(std::string what);
  void add(Findings others);

  std::vector<Anomaly> anomalies;
  std::vector<Anomaly> notes;
  std::vector<std::string> unjudged;
  std::vector<std::string> gaps;
};

/// One event, with what the history has established before it.
struct Moment {
  Call call;
  const Reply& reply;
  /// The loader's workload, or a default one for an event that has no loader.
  const Workload& workload;
  /// `epoch` counts the loader's resets, and `step` its steps since the last one.
  const Witness& at;
  Findings& findings;
  const Ledger& ledger;
  const Request& request;
  Budget& budget;
  const Origins& origins;

  bool is(Call made, Outcome outcome = Outcome::kOk) const {
    return call == made && reply.outcome == outcome;
  }
  /// `what` ends a sentence that begins with the place: "In epoch 1, step 3, loader 0 ...".
  void report(std::string_view kind, std::string_view what, const Ids& ids = {}) const;
  /// Reports what showed earlier, at `where`. `what` ends a sentence that begins "In epoch 1, ".
  void report_epoch(const Witness& where, std::string_view kind, std::string_view what,
                    const Ids& ids = {}) const;
  bool has_reported(std::string_view kind) const;

  /// As report() and report_epoch(), for what is worth knowing and fails no run.
  void note(std::string_view kind, std::string_view what, const Ids& ids = {}) const;
  void note_epoch(const Witness& where, std::string_view kind, std::string_view what,
                  const Ids& ids = {}) const;

  /// Makes what report_epoch() would report, for a check that decides only later, when the epoch's
  /// rows may be gone. It draws the picture now, which takes about as long as judging the epoch.
  Anomaly draft(const Job& job, const Witness& where, std::string_view kind, std::string_view what,
                const Ids& ids = {}) const;
  void report(Anomaly draft) const;
  void note(Anomaly draft) const;

  /// Rules out a pass. `why` is whole sentences, which say what to add.
  void leave_unjudged(std::string why) const;
  /// Says, in whole sentences, that something lesser was not judged. The run may still pass.
  void mention_gap(std::string what) const;
};

/// Checks a history against one promise. It sees every event in order, including "end".
class Check {
 public:
  virtual ~Check() = default;
  virtual void observe(const Moment& now) = 0;
};

/// Wraps a function that judges each event by itself.
template <void (*kObserve)(const Moment&)>
class Stateless final : public Check {
 public:
  void observe(const Moment& now) override { kObserve(now); }
};

/// A check that gives each loader a `State` of its own to observe that loader's events.
template <typename State>
class EachLoader final : public Check {
 public:
  void observe(const Moment& now) override {
    if (!now.at.loader) return;
    if (now.call == Call::kOpen) states_.erase(*now.at.loader);
    states_[*now.at.loader].observe(now);
  }

 private:
  std::map<int, State> states_;
};

/// Several checks of one promise, which see each event in this order.
class AllOf final : public Check {
 public:
  template <typename... Checks>
  explicit AllOf(Checks... checks) {
    (checks_.push_back(std::move(checks)), ...);
  }

  void observe(const Moment& now) override {
    for (const auto& check : checks_) check->observe(now);
  }

 private:
  std::vector<std::unique_ptr<Check>> checks_;
};

std::unique_ptr<Check> check_payloads();
std::unique_ptr<Check> check_errors();
std::unique_ptr<Check> check_workers();
std::unique_ptr<Check> check_order();
std::unique_ptr<Check> check_coverage();
std::unique_ptr<Check> check_positions();
std::unique_ptr<Check> check_agreement();
std::unique_ptr<Check> check_last_batch();
std::unique_ptr<Check> check_partition();
std::unique_ptr<Check> check_steps();
std::unique_ptr<Check> check_shuffle();
std::unique_ptr<Check> check_seeds();
std::unique_ptr<Check> check_draws();
std::unique_ptr<Check> check_resume();
std::unique_ptr<Check> check_buffers();
std::unique_ptr<Check> check_resources();
std::unique_ptr<Check> check_skips();
std::unique_ptr<Check> check_gathering();
std::unique_ptr<Check> check_completion();
std::unique_ptr<Check> check_pairs();
std::unique_ptr<Check> check_global_batches();
std::unique_ptr<Check> check_weights();
std::unique_ptr<Check> check_mixture();

// Parts of check_partition() and check_shuffle() that only a user's loader gives work.
std::unique_ptr<Check> check_replicas();
std::unique_ptr<Check> check_sampling();
std::unique_ptr<Check> check_frequencies();
std::unique_ptr<Check> check_packing();
std::unique_ptr<Check> check_gathers();
std::unique_ptr<Check> check_identification();
std::unique_ptr<Check> check_generators();
std::unique_ptr<Check> check_use();

/// Formats ids for a message, such as "[0, 1, 2]". A long list is truncated.
std::string spell(const Ids& ids);
/// Formats a list of `length` ids, given only its first kMostSpelled.
std::string spell(const Ids& start, std::int64_t length);
/// Such as "1 step" or "2 steps".
std::string spell_count(std::int64_t count, std::string_view noun);
/// Returns the ids in all the ranks' batches, in order.
Ids ids_of(const Reply& reply);
/// Reports an epoch that stopped though `owed` was still to come.
void report_early_stop(const Moment& now, std::string_view owed, const Ids& ids = {});

}  // namespace feedline::conformance
