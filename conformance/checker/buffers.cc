// A batch that is held never changes, and a sample is copied before its source refills the array.

#include <fmt/format.h>

#include <algorithm>

#include "checker/check.h"

namespace feedline::conformance {
namespace {

std::string spell_rows(const Batch& batch) {
  return batch.keys.empty() ? spell(batch.ids) : fmt::format("['{}', ...]", batch.keys[0]);
}

class Buffers {
 public:
  void observe(const Moment& now) {
    for (const Batch& batch : now.reply.batches) {
      if (now.workload.hold) given_.push_back({now.at.line, batch});
      if (now.workload.recycle && std::ranges::adjacent_find(batch.ids) != batch.ids.end()) {
        now.report("buffer-reuse",
                   fmt::format("gave {} from a source that refills one array", spell(batch.ids)),
                   batch.ids);
      }
    }
    if (now.is(Call::kRehash) && !now.has_reported("buffer-reuse"))
      observe_held(now, now.reply.held);
  }

 private:
  struct Given {
    std::int64_t line;
    Batch batch;
  };

  void observe_held(const Moment& now, const std::vector<Batch>& held) const {
    if (held.size() != given_.size()) {
      return now.report("buffer-reuse", fmt::format("holds {} batches of the {} that it gave",
                                                    held.size(), given_.size()));
    }
    for (std::size_t i = 0; i < held.size(); ++i) {
      const auto& [line, batch] = given_[i];
      if (std::ranges::equal(held[i].outputs, batch.outputs, {}, &Output::checksums,
                             &Output::checksums)) {
        continue;
      }
      return now.report(
          "buffer-reuse",
          fmt::format("had overwritten the batch {} of {}, which now reads as {}",
                      spell_rows(batch), now.origins.spell(line), spell_rows(held[i])),
          batch.ids);
    }
  }

  std::vector<Given> given_;
};

}  // namespace

std::unique_ptr<Check> check_buffers() { return std::make_unique<EachLoader<Buffers>>(); }

}  // namespace feedline::conformance
