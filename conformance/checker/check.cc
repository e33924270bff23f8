#include "checker/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace feedline::conformance {
namespace {

std::span<const Id> first_few(const Ids& ids) {
  return std::span(ids).first(std::min<std::size_t>(ids.size(), 8));
}

}  // namespace

void Moment::report(std::string_view kind, std::string_view what, const Ids& ids) const {
  if (std::ranges::find(anomalies, kind, &Anomaly::kind) != anomalies.end()) return;
  const std::string place =
      at.loader ? fmt::format("In epoch {}, step {}, loader {}", at.epoch, at.step, *at.loader)
                : "The testee";
  const auto few = first_few(ids);
  anomalies.push_back({std::string(kind), fmt::format("{} {}.", place, what), at});
  anomalies.back().witness.ids.assign(few.begin(), few.end());
}

std::string spell(const Ids& ids) {
  const auto few = first_few(ids);
  const auto rest = few.size() < ids.size() ? fmt::format(", ... {} in all", ids.size()) : "";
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
