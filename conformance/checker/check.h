#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "checker/checker.h"
#include "history/history.h"

namespace feedline::conformance {

/// Two fair shuffles of this many samples agree once in 479 million times.
inline constexpr std::size_t kTellingLength = 12;
/// Of a list of samples, in a sentence or a witness.
inline constexpr std::int64_t kMostSpelled = 8;

class Ledger;

/// Keeps the checker's time and memory in proportion to the history's length, where it has to take
/// a workload's word for how many there are of something. A true history goes on to show them all.
class Allowance {
 public:
  /// A sample takes at least a digit and a comma.
  void earn(std::string_view line) { left_ += std::ssize(line) / 2; }
  /// Throws Malformed if there is not enough.
  void spend(std::int64_t count, std::string_view what);

 private:
  std::int64_t left_ = 1 << 16;
};

/// One event, with what the history has established before it.
struct Moment {
  Call call;
  const Reply& reply;
  /// The loader's; the default for an event that has no loader.
  const Workload& workload;
  /// `epoch` counts the loader's resets, and `step` its steps since the last one.
  const Witness& at;
  std::vector<Anomaly>& anomalies;
  const Ledger& ledger;
  const Request& request;
  Allowance& allowance;

  bool is(Call made, Outcome outcome = Outcome::kOk) const {
    return call == made && reply.outcome == outcome;
  }
  /// `what` ends a sentence that begins with the place: "In epoch 1, step 3, loader 0 ...".
  void report(std::string_view kind, std::string_view what, const Ids& ids = {}) const;
  /// Reports what showed earlier, at `where`. `what` ends a sentence that begins "In epoch 1, ".
  void report_epoch(const Witness& where, std::string_view kind, std::string_view what,
                    const Ids& ids = {}) const;
  bool has_reported(std::string_view kind) const;
};

/// Holds a history to one promise. Sees every event in order, "end" included.
class Check {
 public:
  virtual ~Check() = default;
  virtual void observe(const Moment& now) = 0;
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

/// Such as "[0, 1, 2]"; a long list is cut short.
std::string spell(const Ids& ids);
/// The same, of a list that is not worth making: `start` is its first kMostSpelled.
std::string spell(const Ids& start, std::int64_t length);
/// Those of every rank, in order.
Ids ids_of(const Reply& reply);
/// Reports an epoch that stopped though `owed` was still to come.
void report_early_stop(const Moment& now, std::string_view owed, const Ids& ids = {});

}  // namespace feedline::conformance
