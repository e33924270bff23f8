#include <fmt/format.h>

#include "engine/checkpoint/checkpoint.h"

namespace feedline {

std::map<std::string, std::string> shared_settings_of(const Plan& plan, std::int64_t batch_size,
                                                      std::int64_t ranks) {
  std::map<std::string, std::string> settings;
  const auto add = [&](const std::string& name, const auto& value) {
    settings[name] = fmt::to_string(value);
  };
  const auto hexadecimal = [](std::uint64_t hash) { return fmt::format("{:016x}", hash); };
  for (std::size_t i = 0; i < plan.readers.size(); ++i) {
    const PlannedCall& planned = *plan.readers[i];
    if (planned.order->meta().number_of_shards != ranks) continue;
    const std::string of = plan.readers.size() > 1 ? fmt::format(" of reader {}", i) : "";
    add("number of samples" + of, planned.reader->size());
    add("hash of the samples' names, order and labels" + of,
        hexadecimal(planned.reader->fingerprint()));
    if (plan.order) continue;
    const Arguments arguments(*planned.call);
    for (const char* flag : {"random_shuffle", "shuffle_after_epoch", "stick_to_shard"}) {
      add(fmt::format("`{}`{}", flag, of), arguments.get<bool>(flag));
    }
    if (planned.order->shuffle() == SampleOrder::Shuffle::kNone) continue;
    add("`shuffle_after_epoch_seed`" + of, arguments.get<std::int64_t>("shuffle_after_epoch_seed"));
  }
  if (plan.order && plan.order->meta().number_of_shards == ranks) {
    if (plan.readers.empty()) add("number of samples", plan.order->facts().samples);
    add("`batch_size`", batch_size);
    add("order's `seed`, which by default is the pipeline's,", plan.order->seed());
    add("hash of the order's `shuffle`, `weights`, `epoch_size` and `block`",
        hexadecimal(plan.order->facts().fingerprint));
  }
  return settings;
}

}  // namespace feedline
