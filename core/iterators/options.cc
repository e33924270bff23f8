#include "iterators/options.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace feedline {
namespace {

void require(bool condition, std::string_view message) {
  if (!condition) fail<ErrorKind::kAssertion>("{}", message);
}

bool has_padded_shards(const std::shared_ptr<Pipeline>& pipeline) {
  return std::ranges::any_of(pipeline->readers(), [](const auto& reader) {
    return reader.second.pad_last_batch && reader.second.number_of_shards > 1;
  });
}

/// Whether `size` is one of the ways in which scripts spell "all of this reader's data".
bool means_whole_epoch(std::int64_t size, const ReaderMeta& meta, std::int64_t pipelines) {
  const std::int64_t shortest = meta.epoch_size / meta.number_of_shards;
  const std::int64_t longest = ceil_div(meta.epoch_size, meta.number_of_shards);
  return size < 0 || size == meta.epoch_size || size == meta.epoch_size_padded ||
         (size >= shortest * pipelines && size <= longest * pipelines);
}

}  // namespace

void validate(const Pipelines& pipelines, const IteratorOptions& options) {
  require(!pipelines.empty(), "an iterator needs at least one pipeline");
  for (const auto& pipeline : pipelines) {
    require(pipeline->batch_size() == pipelines[0]->batch_size(),
            "all pipelines of an iterator must have the same batch size");
    require(std::ranges::count(pipelines, pipeline) == 1, "a pipeline is listed twice");
  }
  require(options.size != 0, "`size` cannot be 0");
  if (options.reader_name.empty()) {
    require(options.size > 0 || pipelines.size() == 1 || options.policy == LastBatchPolicy::kMask,
            "with several pipelines, give `reader_name` or `size`");
  } else {
    require(options.size < 0 && !options.last_batch_padded,
            "`reader_name` takes the place of `size` and `last_batch_padded`; leave them out");
  }
}

IteratorOptions with_implied_reader(const Pipelines& pipelines, IteratorOptions options) {
  const auto readers = pipelines[0]->readers();
  if (options.policy != LastBatchPolicy::kMask || !options.reader_name.empty() || readers.empty()) {
    return options;
  }
  const auto& [name, meta] = *readers.begin();
  require(readers.size() == 1, "under MASK with several readers, give `reader_name`");
  require(means_whole_epoch(options.size, meta, std::ssize(pipelines)),
          "under MASK an epoch is all of the reader's data; give `reader_name` instead of `size`");
  options.reader_name = name;
  options.size = -1;
  options.last_batch_padded = false;
  return options;
}

std::string hazard_of(const Pipelines& pipelines, const IteratorOptions& options) {
  if (options.policy != LastBatchPolicy::kPartial || options.size < 0 ||
      std::ranges::none_of(pipelines, has_padded_shards)) {
    return {};
  }
  return "PARTIAL with `size` over padded shards keeps padding and loses samples; give "
         "`reader_name` instead of `size`, and LastBatchPolicy.MASK for equal steps with each "
         "sample once";
}

std::string rules_of(const Pipelines& pipelines, const IteratorOptions& options) {
  constexpr std::array kPolicies = {"FILL", "DROP", "PARTIAL", "MASK"};
  const char* policy = kPolicies.at(static_cast<std::size_t>(options.policy));
  if (!options.reader_name.empty()) return fmt::format("{} by reader", policy);
  if (options.size < 0) return fmt::format("{} by source", policy);
  return fmt::format("{} by size {} over {} pipeline(s){}", policy, options.size, pipelines.size(),
                     options.last_batch_padded ? ", padded" : "");
}

}  // namespace feedline
