#include <memory>
#include <utility>

#include "base/fail.h"
#include "graph/call.h"
#include "sources/definition.h"

namespace feedline {

std::vector<Node> external_source(Source source, SourceOptions options) {
  SourceDefinition definition{std::move(source), std::move(options)};
  SourceOptions& given = definition.options;
  if (given.num_outputs == 0) {
    fail<ErrorKind::kValue>("external_source: `num_outputs` must be at least 1");
  }
  if (given.outputs.size() > given.num_outputs) {
    fail<ErrorKind::kValue>("external_source: {} outputs are described, but `num_outputs` is {}",
                            given.outputs.size(), given.num_outputs);
  }
  if (given.prefetch_queue_depth < 1) {
    fail<ErrorKind::kValue>("external_source: `prefetch_queue_depth` must be at least 1, not {}",
                            given.prefetch_queue_depth);
  }
  if (definition.is_fed() && (given.parallel || given.num_outputs > 1)) {
    fail<ErrorKind::kValue>("external_source: `parallel` and several outputs need a `source`");
  }
  if (given.parallel && definition.iterable() != nullptr && !is_batched(definition.source)) {
    fail<ErrorKind::kType>(
        "external_source: a parallel iterable or generator must be run in a batch mode; for "
        "parallel samples, give a callback that takes a SampleInfo");
  }
  given.outputs.resize(given.num_outputs);

  OperatorCall call{.name = given.name, .num_outputs = given.num_outputs, .on_gpu = given.on_gpu};
  call.source = std::make_shared<const SourceDefinition>(std::move(definition));
  return outputs_of(std::move(call));
}

}  // namespace feedline
