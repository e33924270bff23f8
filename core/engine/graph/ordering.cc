// A pipeline has one Order, which all its readers and the sources that were given it follow.

#include "base/context.h"
#include "base/fail.h"
#include "engine/graph/plan.h"

namespace feedline {

namespace {

std::int64_t samples_of(const PlannedCall& planned) {
  return planned.reader != nullptr ? planned.reader->size() : planned.call->samples;
}

std::unique_ptr<Sequence> sequence_for(const PlannedCall& planned, const Order& order) try {
  return planned.reader != nullptr ? planned.reader->sequence(order)
                                   : sequence_of(order, samples_of(planned));
} catch (const Error& error) {
  throw with_context(error, planned.label);
}

}  // namespace

std::optional<Order> given_order(const Plan& plan) {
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
  return first != nullptr ? first->call->order : std::nullopt;
}

void follow_order(Plan& plan, const Order& order, std::int64_t batch_size) {
  const PlannedCall* first = nullptr;
  // Readers come first, as only they have labels to balance.
  for (auto* calls : {&plan.operators, &plan.sources}) {
    for (PlannedCall& planned : *calls) {
      if (!planned.call->order && planned.reader == nullptr) continue;
      if (!planned.call->order) {
        fail<ErrorKind::kValue>("{} needs the same `order` as the rest of its pipeline",
                                planned.label);
      }
      if (first == nullptr) {
        first = &planned;
        plan.order = std::make_shared<JobOrder>(order, sequence_for(planned, order), batch_size);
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
