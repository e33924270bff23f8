#include "checker/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "history/json.h"

namespace feedline::conformance {
namespace {

std::span<const Id> first_few(const Ids& ids) {
  return std::span(ids).first(std::min(std::ssize(ids), kMostSpelled));
}

Anomaly anomaly(std::string_view kind, std::string sentence, Witness at, const Ids& ids) {
  const auto few = first_few(ids);
  at.ids.assign(few.begin(), few.end());
  return {std::string(kind), std::move(sentence), std::move(at)};
}

}  // namespace

void Budget::spend(std::int64_t count, std::string_view what) {
  if (count > left_) {
    throw Malformed(fmt::format("a workload claims far more {} than the history shows", what));
  }
  left_ -= count;
}

void Moment::report(std::string_view kind, std::string_view what, const Ids& ids) const {
  if (has_reported(kind)) return;
  const std::string place =
      at.loader ? fmt::format("In epoch {}, step {}, loader {}", at.epoch, at.step, *at.loader)
                : "The testee";
  anomalies.push_back(anomaly(kind, fmt::format("{} {}.", place, what), at, ids));
}

void Moment::report_epoch(const Witness& where, std::string_view kind, std::string_view what,
                          const Ids& ids) const {
  if (has_reported(kind)) return;
  anomalies.push_back(
      anomaly(kind, fmt::format("In epoch {}, {}.", where.epoch, what), where, ids));
}

bool Moment::has_reported(std::string_view kind) const {
  return std::ranges::find(anomalies, kind, &Anomaly::kind) != anomalies.end();
}

std::string spell(const Ids& ids) { return spell(ids, std::ssize(ids)); }

std::string spell(const Ids& start, std::int64_t length) {
  const auto few = first_few(start);
  const auto rest = std::ssize(few) < length ? fmt::format(", ... {} in all", length) : "";
  return fmt::format("[{}{}]", fmt::join(few, ", "), rest);
}

Ids ids_of(const Reply& reply) {
  Ids ids;
  for (const Batch& batch : reply.batches)
    ids.insert(ids.end(), batch.ids.begin(), batch.ids.end());
  return ids;
}

void report_early_stop(const Moment& now, std::string_view owed, const Ids& ids) {
  const bool never_restarted = now.at.epoch > 0 && now.at.step == 0;
  now.report(never_restarted ? "stale-iterator" : "lost-in-flight",
             fmt::format("stopped with {} still to come", owed), ids);
}

}  // namespace feedline::conformance
