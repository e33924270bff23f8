#include "scenarios/families.h"

namespace feedline::conformance {
namespace {

constexpr int kReadings = 4;
constexpr int kStepsPerReading = 16;
constexpr int kLoadersPerReading = 4;

void measure_while_running(Session& session, const Workload& workload) {
  Loader loader(session, workload);
  for (int reading = 0; reading < kReadings; ++reading) {
    if (loader.take(kStepsPerReading) != Outcome::kOk) return;
    session.call({Call::kMeasure});
  }
}

void measure_between_loaders(Session& session, const Workload& workload) {
  for (int reading = 0; reading < kReadings; ++reading) {
    for (int i = 0; i < (reading == 0 ? 1 : kLoadersPerReading); ++i) {
      Loader loader(session, workload);
      loader.take(1);
      loader.call(Call::kClose);
    }
    session.call({Call::kMeasure});
  }
}

/// Makes batches of one sample. The epoch outlasts the readings, so the workers stay alive.
Workload of_kibibytes(std::int64_t kibibytes, Workload settings) {
  settings.size = (kReadings + 1) * kStepsPerReading;
  settings.fields = {{Element::kInt64, {kibibytes * 128}}};
  return settings;
}

std::vector<Scenario> resources() {
  const Axis workers = vary("W", &Workload::workers, {0, 2});
  return {
      {
          .name = "resources/held-batches",
          .summary = "Batches that are kept do not each keep a descriptor",
          .workload = of_kibibytes(16, {.hold = true}),
          .axes = {workers},
          .promises = {Promise::kResources},
          .script = measure_while_running,
      },
      {
          .name = "resources/long-run",
          .summary = "Memory and descriptors level off as the steps go by",
          .workload = of_kibibytes(1024, {}),
          .axes = {workers},
          .promises = {Promise::kResources},
          .script = measure_while_running,
      },
      {
          .name = "resources/rebuilds",
          .summary = "Loaders dropped mid-epoch leave no process, descriptor or memory",
          .workload = of_kibibytes(4096, {.workers = 1}),
          .promises = {Promise::kResources},
          .script = measure_between_loaders,
          .gpu_forks = GpuForks::kNone,
      },
  };
}

const Family kResources(resources);

}  // namespace
}  // namespace feedline::conformance
