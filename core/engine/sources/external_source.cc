#include <memory>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "base/limits.h"
#include "engine/graph/call.h"
#include "engine/sources/definition.h"

namespace feedline {

namespace {

/// The number of samples of a source that has an order.
std::int64_t count_samples(const SourceDefinition& definition, const Order& order) {
  if (!std::holds_alternative<SampleCallback>(definition.source.callback)) {
    fail<ErrorKind::kType>("an `order` needs a source that gives one sample for an index");
  }
  if (definition.options.drop_last) {
    fail<ErrorKind::kValue>(
        "with an `order`, the iterator's policy takes the place of `drop_last`");
  }
  validate(order);
  if (definition.options.samples != 0) return definition.options.samples;
  if (!order.weights.values().empty()) return std::ssize(order.weights.values());
  if (order.epoch_size) return *order.epoch_size;
  fail<ErrorKind::kValue>(
      "an `order` needs the number of samples: give the source a length above 0, or the order an "
      "`epoch_size`");
}

}  // namespace

std::vector<Node> external_source(Source source, SourceOptions options) try {
  SourceDefinition definition{std::move(source), std::move(options)};
  SourceOptions& given = definition.options;
  require_within(1, kMostAtOnce, static_cast<std::int64_t>(given.num_outputs), "num_outputs");
  require_within(1, kMostAtOnce, given.prefetch_queue_depth, "prefetch_queue_depth");
  if (given.outputs.size() > given.num_outputs) {
    fail<ErrorKind::kValue>("{} outputs are described, but `num_outputs` is {}",
                            given.outputs.size(), given.num_outputs);
  }
  if (definition.is_fed() && (given.parallel || given.num_outputs > 1)) {
    fail<ErrorKind::kValue>("`parallel` and several outputs need a `source`");
  }
  if (given.parallel && definition.iterable() != nullptr && !is_batched(definition.source)) {
    fail<ErrorKind::kType>(
        "a parallel iterable or generator must be run in a batch mode; for "
        "parallel samples, give a callback that takes a SampleInfo");
  }
  given.outputs.resize(given.num_outputs);

  OperatorCall call{.name = given.name, .num_outputs = given.num_outputs, .on_gpu = given.on_gpu};
  if (given.order) call.samples = count_samples(definition, call.order.emplace(*given.order));
  call.source = std::make_shared<const SourceDefinition>(std::move(definition));
  return outputs_of(std::move(call));
} catch (const Error& error) {
  throw with_context(error, "external_source");
}

}  // namespace feedline
