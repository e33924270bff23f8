#include "checker/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <memory>
#include <set>
#include <tuple>

#include "checker/check.h"
#include "checker/illustrate.h"
#include "checker/ledger.h"
#include "checker/reruns.h"
#include "history/json.h"
#include "history/limits.h"
#include "history/soundness.h"

namespace feedline::conformance {
namespace {

/// In the order of Promise.
constexpr std::array kChecks{
    check_payloads,  check_errors,         check_workers,    check_order,     check_coverage,
    check_positions, check_agreement,      check_last_batch, check_partition, check_steps,
    check_shuffle,   check_seeds,          check_draws,      check_resume,    check_buffers,
    check_resources, check_skips,          check_last_batch, check_gathering, check_completion,
    check_pairs,     check_global_batches, check_weights,    check_mixture};
static_assert(kChecks.size() == names(Promise{}).size());

/// Follows each loader through its epochs, and shows every event to every check.
class Checker {
 public:
  Checker(const Header& header, const Origins& origins) : origins_(origins) {
    if (header.history != kFormatVersion) {
      throw Malformed(fmt::format("it is not the header of a version {} history", kFormatVersion));
    }
    // The order is fixed, so that a check can ignore a symptom of what an earlier one found.
    for (const Promise promise : std::set(header.promises.begin(), header.promises.end())) {
      checks_.push_back(kChecks[static_cast<std::size_t>(promise)]());
    }
  }

  void observe(const Event& event, std::int64_t line, std::string_view text) {
    budget_.earn(text);
    require_sound(event);
    auto& [workload, at] = loader_of(event.request);
    at.line = line;
    const Moment now{event.request.call, event.reply, workload, at, findings_, ledger_,
                     event.request,      budget_,     origins_};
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
    draw_due_epochs();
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

  /// Call it once, after the end.
  Findings take_findings() {
    for_each_finding([&](Anomaly& anomaly) {
      Witness& witness = anomaly.witness;
      if (!anomaly.picture) anomaly.picture = illustrate(ledger_.jobs(), witness);
      std::tie(witness.file, witness.line) = origins_.locate(witness.line);
    });
    return std::move(findings_);
  }

 private:
  void for_each_finding(const auto& visit) {
    std::ranges::for_each(findings_.anomalies, visit);
    std::ranges::for_each(findings_.notes, visit);
  }

  /// Draws what was found in a user's epochs before the ledger lets go of their rows.
  void draw_due_epochs() {
    for (const Ledger::Due& due : ledger_.due()) {
      const Job& job = ledger_.jobs()[due.job];
      if (!job.is_users()) continue;
      for_each_finding([&](Anomaly& anomaly) {
        if (anomaly.picture) return;
        const auto index = find_epoch(job, anomaly.witness);
        if (index && *index < due.end) anomaly.picture = illustrate(job, anomaly.witness);
      });
    }
  }

  struct Loader {
    Workload workload;
    Witness at;
  };

  Loader& loader_of(const Request& request) {
    if (request.call == Call::kInitCuda || is_the_runners(request.call)) return no_loader_;
    if (!request.loader) throw Malformed("it names no loader");
    const int number = *request.loader;
    if (request.call == Call::kOpen) {
      if (!request.workload) throw Malformed("it needs a workload");
      require_sound(*request.workload);
      loaders_[number] = {*request.workload, {.loader = number}};
    }
    if (!loaders_.contains(number)) throw Malformed(fmt::format("loader {} is not open", number));
    return loaders_[number];
  }

  std::vector<std::unique_ptr<Check>> checks_;
  std::map<int, Loader> loaders_;
  Loader no_loader_;
  Ledger ledger_;
  Budget budget_;
  Findings findings_;
  const Origins& origins_;
};

}  // namespace

std::vector<Anomaly> judge(std::istream& history) {
  std::int64_t line = 0;
  std::string text;
  const Limit longest = history_line_limit();
  const Origins no_files;
  const auto next_line = [&]() -> const std::string& {
    ++line;
    if (!read_line(history, text, longest)) throw Malformed("the history is cut off");
    return text;
  };
  try {
    Checker checker(decode<Header>(next_line()), no_files);
    while (true) {
      const auto event = decode<Event>(next_line());
      checker.observe(event, line, text);
      if (event.request.call == Call::kEnd) return checker.take_findings().anomalies;
    }
  } catch (const Malformed& error) {
    throw Malformed(fmt::format("line {}: {}", line, error.what()));
  }
}

Judgement judge_files(const std::vector<std::filesystem::path>& files) {
  Origins origins;
  std::unique_ptr<Checker> checker;
  const HistorySink sink{
      .on_header =
          [&](const Header& header) { checker = std::make_unique<Checker>(header, origins); },
      .on_event = [&](const auto&... event) { checker->observe(event...); }};
  const Reruns reruns(files);
  Judgement judgement = merge(reruns.files(), sink, origins);
  judgement.name = files.at(0);
  if (judgement.complete) {
    Findings findings = checker->take_findings();
    checker.reset();
    reruns.judge(findings);
    judgement.anomalies = std::move(findings.anomalies);
    judgement.notes = std::move(findings.notes);
    judgement.unjudged = std::move(findings.unjudged);
    judgement.gaps = std::move(findings.gaps);
  }
  if (judgement.reason.empty() && judgement.unjudged.empty()) judgement.verdict = Verdict::kPass;
  if (!judgement.anomalies.empty()) judgement.verdict = Verdict::kFail;
  return judgement;
}

}  // namespace feedline::conformance
