#include "checker/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <set>

#include "checker/check.h"
#include "checker/illustrate.h"
#include "checker/ledger.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

/// In the order of Promise.
constexpr std::array kChecks{check_payloads,  check_errors,       check_workers,   check_order,
                             check_coverage,  check_positions,    check_agreement, check_last_batch,
                             check_partition, check_steps,        check_shuffle,   check_seeds,
                             check_draws,     check_resume,       check_buffers,   check_resources,
                             check_skips,     check_fair_warning, check_gathering};
static_assert(kChecks.size() == names(Promise{}).size());

bool is_sound(const Field& field) {
  return !field.shape.empty() && std::ranges::min(field.shape) > 0;
}

bool is_sound(const Workload& workload) {
  constexpr std::int64_t kMostRanks = 1 << 20;
  const std::int64_t least_size = workload.identity == Identity::kCounted ? workload.shards : 0;
  return workload.batch_size > 0 && workload.shards > 0 && workload.size >= least_size &&
         workload.rank >= 0 && workload.rank < workload.ranks &&
         workload.ranks <= kMostRanks / workload.shards &&
         std::ranges::all_of(workload.fields, [](const Field& field) { return is_sound(field); });
}

/// Follows each loader through its epochs, and shows every event to every check.
class Checker {
 public:
  explicit Checker(const Header& header) {
    if (header.history != kFormatVersion) {
      throw Malformed(fmt::format("it is not the header of a version {} history", kFormatVersion));
    }
    // In a fixed order, so that a check can keep quiet about a symptom of what an earlier one
    // found.
    for (const Promise promise : std::set(header.promises.begin(), header.promises.end())) {
      checks_.push_back(kChecks[static_cast<std::size_t>(promise)]());
    }
  }

  void observe(const Event& event, std::int64_t line, std::vector<Anomaly>& anomalies) {
    auto& [workload, at] = loader_of(event.request);
    at.line = line;
    const Moment now{event.request.call, event.reply, workload,     at,
                     anomalies,          ledger_,     event.request};
    ledger_.observe(now);
    const auto failure = [&] {
      return fmt::format("did not answer '{}': {}", name_of(now.call), now.reply.message);
    };
    switch (now.reply.outcome) {
      case Outcome::kHang:
        return now.report("worker-hang", failure());
      case Outcome::kCrash:
        return now.report("loader-crash", failure());
      case Outcome::kRubbish:
        throw Malformed("the testee " + failure());
      default:
        for (const auto& check : checks_) check->observe(now);
    }
    if (now.is(Call::kNext)) ++at.step;
    if (now.is(Call::kReset) || now.is(Call::kAbandon)) {
      at = {.loader = at.loader, .epoch = at.epoch + 1};
    }
    if (now.is(Call::kSetEpoch) || now.is(Call::kRestore)) {
      const Request& request = event.request;
      at = {.loader = at.loader,
            .epoch = request.epoch.value_or(0),
            .step = request.step.value_or(0)};
    }
  }

  const std::vector<Job>& jobs() const { return ledger_.jobs(); }

 private:
  struct Loader {
    Workload workload;
    Witness at;
  };

  Loader& loader_of(const Request& request) {
    if (request.call == Call::kInitCuda || is_the_runners(request.call)) return nobody_;
    if (!request.loader) throw Malformed("it names no loader");
    const int number = *request.loader;
    if (request.call == Call::kOpen) {
      if (!request.workload || !is_sound(*request.workload)) {
        throw Malformed(
            "it needs a workload with a possible rank, a sample for each shard and no empty "
            "extent");
      }
      loaders_[number] = {*request.workload, {.loader = number}};
    }
    if (!loaders_.contains(number)) throw Malformed(fmt::format("loader {} is not open", number));
    return loaders_[number];
  }

  std::vector<std::unique_ptr<Check>> checks_;
  std::map<int, Loader> loaders_;
  Loader nobody_;
  Ledger ledger_;
};

}  // namespace

std::vector<Anomaly> judge(std::istream& history) {
  std::int64_t line = 0;
  std::string text;
  const auto next_line = [&]() -> const std::string& {
    ++line;
    if (!std::getline(history, text)) throw Malformed("the history is cut off");
    return text;
  };
  try {
    Checker checker(decode<Header>(next_line()));
    std::vector<Anomaly> anomalies;
    while (true) {
      const auto event = decode<Event>(next_line());
      checker.observe(event, line, anomalies);
      if (event.request.call == Call::kEnd) break;
    }
    for (Anomaly& anomaly : anomalies)
      anomaly.picture = illustrate(checker.jobs(), anomaly.witness);
    return anomalies;
  } catch (const Malformed& error) {
    throw Malformed(fmt::format("line {}: {}", line, error.what()));
  }
}

}  // namespace feedline::conformance
