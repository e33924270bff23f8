// Every row holds the bytes, shape, type and layout that the source gave the sample of its id.

#include <fmt/format.h>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

void observe_layout(const Moment& now, const Output& output, std::size_t field) {
  const auto& layouts = now.workload.layouts;
  const std::string declared = field < layouts.size() ? layouts[field] : "";
  if (output.layout == declared) return;
  now.report("wrong-layout", fmt::format("gave field {} the layout '{}', not '{}'", field,
                                         output.layout, declared));
}

void observe_rows(const Moment& now, const Output& output, std::size_t index, const Ids& ids) {
  const Field& field = now.workload.fields[index];
  if (output.shapes.size() != ids.size() || output.checksums.size() != ids.size()) {
    return now.report("field-mismatch", fmt::format("gave {} samples, but {} rows of field {}",
                                                    ids.size(), output.checksums.size(), index));
  }
  for (std::size_t row = 0; row < ids.size(); ++row) {
    const Id id = ids[row];
    if (id < 0 || id >= now.workload.size) {
      return now.report(
          "foreign-sample",
          fmt::format("gave sample {}, but the ids run from 0 to {}", id, now.workload.size - 1),
          {id});
    }
    const Extents shape = payload_shape(field, id);
    const std::uint32_t sum = payload_checksum(field, id);
    if (output.dtype != name_of(field.dtype) || output.shapes[row] != shape ||
        output.checksums[row] != sum) {
      return now.report(
          "field-mismatch",
          fmt::format("gave field {} of sample {} as {} {} with checksum {}, not {} {} with {}",
                      index, id, output.dtype, spell(output.shapes[row]), output.checksums[row],
                      name_of(field.dtype), spell(shape), sum),
          {id});
    }
  }
}

void observe_payloads(const Moment& now) {
  for (const Batch& batch : now.reply.batches) {
    if (batch.outputs.size() != now.workload.fields.size()) {
      return now.report(
          "field-mismatch",
          fmt::format("gave {} fields, not {}", batch.outputs.size(), now.workload.fields.size()));
    }
    for (std::size_t field = 0; field < batch.outputs.size(); ++field) {
      observe_layout(now, batch.outputs[field], field);
      observe_rows(now, batch.outputs[field], field, batch.ids);
    }
  }
}

}  // namespace

std::unique_ptr<Check> check_payloads() { return std::make_unique<Stateless<observe_payloads>>(); }

}  // namespace feedline::conformance
