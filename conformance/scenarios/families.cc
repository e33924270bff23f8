#include "scenarios/families.h"

namespace feedline::conformance {

void fill_batches(Workload& workload, int count) { workload.size = count * workload.batch_size; }

std::int64_t full_steps(const Workload& workload) {
  return workload.size / (workload.ranks * workload.batch_size);
}

void set_batch_size(Workload& workload, int batch_size) {
  workload.batch_size = batch_size;
  fill_batches(workload, 3);
}

Axis shuffles() {
  return {"shuffle",
          {{"no", [](Workload&) {}},
           {"yes", [](Workload& w) { w.shuffle = true; }},
           {"all", [](Workload& w) { w.shuffle = w.shuffle_all = true; }}}};
}

Workload exact(Workload settings) {
  settings.exact = true;
  settings.fields = {{Element::kInt32, {1}}, {Element::kUInt8, {16}}};
  return settings;
}

Workload ids_only(const Workload& settings) {
  Workload workload = exact(settings);
  workload.fields.resize(1);
  return workload;
}

}  // namespace feedline::conformance
