// A pipeline has one Order, which all its readers and the sources that were given it follow.

#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "engine/graph/plan.h"

namespace feedline {

const Order* given_order(const Plan& plan) {
  const PlannedCall* first = nullptr;
  for (const auto* calls : {&plan.sources, &plan.operators}) {
    for (const PlannedCall& planned : *calls) {
      if (!planned.call->order) continue;
      if (first == nullptr) first = &planned;
      if (planned.call->order == first->call->order) continue;
      fail<ErrorKind::kValue>("{} and {} have different orders; give both the same one",
                              first->label, planned.label);
    }
  }
  return first != nullptr ? &*first->call->order
                          : nullptr;  // NOLINT(bugprone-unchecked-optional-access)
}

void follow_order(Plan& plan, const Order& order, std::int64_t batch_size) {
  const auto samples_of = [](const PlannedCall& planned) {
    return planned.reader != nullptr ? planned.reader->size() : planned.call->samples;
  };
  const PlannedCall* first = nullptr;
  // Readers come first, as only they have labels to balance.
  for (auto* calls : {&plan.operators, &plan.sources}) {
    for (PlannedCall& planned : *calls) {
      if (!planned.call->order && planned.reader == nullptr) continue;
      if (!planned.call->order) {
        fail<ErrorKind::kValue>("{} needs the same `order` as the rest of its pipeline",
                                planned.label);
      }
      if (first == nullptr) try {
          first = &planned;
          auto sequence = planned.reader != nullptr ? planned.reader->sequence(order)
                                                    : sequence_of(order, samples_of(planned));
          plan.order = std::make_shared<JobOrder>(order, std::move(sequence), batch_size);
        } catch (const Error& error) {
          throw with_context(error, planned.label);
        }
      if (samples_of(planned) != samples_of(*first)) {
        fail<ErrorKind::kValue>("{} has {} samples and {} has {}, so one order cannot pair them",
                                first->label, samples_of(*first), planned.label,
                                samples_of(planned));
      }
      planned.order = plan.order;
    }
  }
}

}  // namespace feedline
